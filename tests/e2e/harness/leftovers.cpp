#include "tests/e2e/harness/leftovers.hpp"

#include <mntent.h>
#include <sys/mount.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::test {
namespace {

bool is_inside(const fs::path& path, const fs::path& folder) {
  return (path / "").string().starts_with((folder / "").string());
}

// A process may end at any moment, and then has no links.
fs::path link_target(const fs::path& link) {
  std::error_code gone;
  return fs::read_symlink(link, gone);
}

bool is_service_in(const fs::path& process, const fs::path& folder) {
  const std::string program = link_target(process / "exe").filename();
  if (!program.starts_with("space") && !program.starts_with("qemu-system") && program != "postgres") return false;
  std::error_code gone;
  for (fs::directory_iterator fd(process / "fd", gone), end; !gone && fd != end; fd.increment(gone)) {
    if (is_inside(link_target(fd->path()), folder)) return true;
  }
  return false;
}

}  // namespace

std::vector<ProcessIdentity> services_in(const fs::path& folder) {
  std::vector<ProcessIdentity> services;
  for (const std::string& name : list_folder("/proc")) {
    const auto pid = parse_integer(name);
    if (!pid || !is_service_in(fs::path("/proc") / name, folder)) continue;
    if (const auto identity = identify_process(static_cast<pid_t>(*pid))) services.push_back(*identity);
  }
  return services;
}

std::vector<fs::path> mounts_in(const fs::path& folder) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
  std::vector<fs::path> mounts;
  while (const mntent* mount = getmntent(table.get())) {
    if (is_inside(mount->mnt_dir, folder)) mounts.emplace_back(mount->mnt_dir);
  }
  std::ranges::reverse(mounts);
  return mounts;
}

void clear_leftovers(const fs::path& folder) {
  // An agent may start one more VM before its own turn comes.
  for (auto services = services_in(folder); !services.empty(); services = services_in(folder)) {
    for (const ProcessIdentity& identity : services) {
      if (auto process = Process::adopt(identity)) process->kill();
    }
  }
  for (const fs::path& mount : mounts_in(folder)) umount2(mount.c_str(), MNT_DETACH);
}

}  // namespace space::test
