#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/firecracker/setup/program.hpp"
#include "agent/vm/cgroup.hpp"
#include "support/base/process.hpp"
#include "support/base/units.hpp"

namespace space::agent::firecracker {

// A file of the host that shows in a jail.
struct SharedFile {
  std::filesystem::path path;
  std::string name;
  bool writable = false;
};

struct JailSpec {
  std::string id;
  std::filesystem::path mount_point;  // an empty folder, which stays empty for the host
  std::vector<SharedFile> files;
  Bytes room;          // for other files than those and the program
  Bytes largest_file;  // that the VMM may write
  const CgroupEntrance* cgroup = nullptr;
  int netns = -1;
  int output = -1;  // its stdout and stderr
};

// Starts the jailer, which becomes Firecracker, with the user vmm_user(pid). The jail is a tmpfs in the process's own
// mount namespace. So it ends with the process, wherever that is killed, and no mount ever shows on the host.
Process spawn_jailer(const Program& program, const JailSpec& spec);

}  // namespace space::agent::firecracker
