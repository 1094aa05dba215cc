#pragma once

#include <string>

#include "server/e2b/table.hpp"
#include "server/runtime/files.hpp"

namespace space::server::e2b {

// As at E2B, the user only says who owns what is made.
inline Files files_of(const Visit& visit) { return Files(visit.daemon, visit.user, visit.stop).privileged(); }

// A path of the SDK's, as the daemon takes it. `~` and relative paths start in /root for a call that names the user
// root, and else in the sandbox's working folder.
std::string path_in(const Visit& visit, std::string path);

}  // namespace space::server::e2b
