#pragma once

#include "agent/template/root_folder.hpp"

namespace space::agent {

// The builtin source: the static BusyBox `program` with a link for each applet, and the accounts root and user.
void add_busybox(RootFolder& root, const fs::path& program);

}  // namespace space::agent
