#pragma once

#include <functional>
#include <string>

#include "agent/snapshot/snapshots.hpp"

namespace space::agent {

// Brings back a sandbox that has no VM, in its turn, and lists `recovery` among its own. Returns "disk" or the id of
// the snapshot that it came from. `reach` brings it to its goal from what it has. In order:
//
// 1. if `with_memory`, its newest checkpoint, where the disk has not been written since, so that nothing is lost;
// 2. its own disk;
// 3. only if that is gone or cannot be mounted, its snapshots from the newest on. The disk is set aside first.
std::string recover(Snapshots& snapshots, const Attempt& attempt, wire::Recovery recovery, bool with_memory,
                    const std::function<void()>& reach);

}  // namespace space::agent
