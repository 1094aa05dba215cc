#pragma once

#include <sys/types.h>

#include <string>

#include "support/base/deadline.hpp"

namespace space::agent::firecracker {

// Firecracker opens its tap by name, which it can do only while no other process has it open. So this makes the tap
// last as long as its namespace, gives it to `user`, and puts /dev/null in the descriptor's place. Returns its name.
std::string hand_over_tap(int tap, int netns, uid_t user, const Deadline& deadline);

}  // namespace space::agent::firecracker
