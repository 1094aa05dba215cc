#pragma once

#include <fmt/core.h>

#include <set>
#include <string>
#include <vector>

#include "tests/e2e/harness/home.hpp"

// Looks at the machine itself, not at what the agent says of it.
namespace space::test {

// The start of a manifest, with the template `tiny`.
std::string with_tiny(std::string_view rest);

// The QEMU processes that hold a disk of this home open.
std::set<pid_t> vmms_of(const Home& home);
// The pids in `space ls --all`.
std::set<pid_t> listed_pids(const Home& home);
std::vector<std::string> subvolumes_of(const Home& home);
// The processes in any cgroup with this prefix: a node's VMMs and gateways.
std::set<pid_t> processes_in(const std::string& cgroup_prefix);
// Such as "space-1f2e3d4c", from a VMM's cgroup.
std::string cgroup_prefix_of(pid_t vmm);

pid_t pid_of(const Json& entry);
// SIGKILL, and waits for its end.
void kill_process(pid_t pid);
// The stdout of a script in a sandbox, which must succeed, trimmed.
std::string output_of(const Home& home, const std::string& address, const std::string& script);

}  // namespace space::test
