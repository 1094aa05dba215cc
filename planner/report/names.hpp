#pragma once

#include <string>
#include <vector>

#include "planner/fleet/access.hpp"

namespace space::planner {

// Whether both are instances of one block with `count` or `for_each`.
bool in_one_block(const providers::Address& left, const providers::Address& right);

// Printable names for sorted addresses, with counted instances together: sandbox.builder[0, 2..5].
std::vector<std::string> names_of(const Addresses& addresses);

}  // namespace space::planner
