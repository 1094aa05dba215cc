#include "tests/e2e/drivers/inspection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Inode = std::pair<dev_t, ino_t>;

fs::path proc_of(const TestVm& vm) { return fmt::format("/proc/{}", vm.pid()); }

// From a file of "Name: value" lines.
std::string field_of(const fs::path& file, const std::string& name) {
  const std::string text = "\n" + read_file(file);
  const size_t start = text.find("\n" + name + ":");
  REQUIRE(start != std::string::npos);
  return std::string(trim(split(std::string_view(text).substr(start + name.size() + 2), '\n')[0]));
}

uid_t user_of(const TestVm& vm) { return std::stoul(field_of(proc_of(vm) / "status", "Uid")); }

struct stat status_of(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

Inode inode_of(const fs::path& path) {
  const struct stat status = status_of(path);
  return {status.st_dev, status.st_ino};
}

// Each plain file that it can name or holds open.
std::multimap<Inode, fs::path> view_of(const TestVm& vm) {
  std::multimap<Inode, fs::path> view;
  const fs::path root = proc_of(vm) / "root";
  REQUIRE(inode_of(root) != inode_of("/"));
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    if (entry->path() == root / "proc") entry.disable_recursion_pending();
    if (entry->is_regular_file()) view.emplace(inode_of(*entry), *entry);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(proc_of(vm) / "fd")) {
    const mode_t mode = status_of(entry).st_mode;
    CHECK_FALSE(S_ISDIR(mode));  // which would lead out of any root
    if (S_ISREG(mode)) view.emplace(inode_of(entry), entry);
  }
  return view;
}

bool can_write(const TestVm& vm, const fs::path& file) {
  const int seals = fcntl(Fd::open(file, O_RDONLY).get(), F_GET_SEALS);
  if (seals > 0 && (seals & F_SEAL_WRITE) != 0) return false;
  struct statvfs mount{};
  if (statvfs(file.c_str(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0) return false;
  const bool held_for_writing = file.parent_path().filename() == "fd" &&
                                (fs::symlink_status(file).permissions() & fs::perms::owner_write) != fs::perms::none;
  const struct stat status = status_of(file);
  return held_for_writing || status.st_uid == user_of(vm) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

// The first number of a limit, on cgroup v1 or v2.
int64_t limit_of(const TestVm& vm, const std::string& controller, const char* v1_file, const char* v2_file) {
  const bool unified = fs::exists("/sys/fs/cgroup/cgroup.controllers");
  const std::string memberships = read_file(proc_of(vm) / "cgroup");
  for (const std::string_view line : split(trim(memberships), '\n')) {
    const auto fields = split(line, ':');
    const auto controllers = split(fields.at(1), ',');
    if (std::ranges::find(controllers, unified ? "" : controller) == controllers.end()) continue;
    const std::string limit = read_file(
        fmt::format("/sys/fs/cgroup/{}{}/{}", unified ? "" : controller, fields.at(2), unified ? v2_file : v1_file));
    return parse_integer(split(trim(limit), ' ')[0]).value_or(-1);
  }
  return -1;
}

void check_unprivileged(const fs::path& thread) {
  CAPTURE(read_file(thread / "comm"));
  for (const char* name : {"Uid", "Gid", "Groups"}) {
    const std::string ids = field_of(thread / "status", name);
    for (const std::string_view id : split(ids, ids.find('\t') != std::string::npos ? '\t' : ' ')) CHECK(id != "0");
  }
  for (const char* name : {"CapPrm", "CapEff", "CapAmb"})
    CHECK(field_of(thread / "status", name) == "0000000000000000");
  CHECK(field_of(thread / "status", "NoNewPrivs") == "1");
  CHECK(field_of(thread / "status", "Seccomp") == "2");
}

void check_secret_unseen(const TestVm& vm) {
  const fs::path secret = vm.disk().parent_path() / "secret";
  write_file(secret, "for the host alone", 0644);
  const auto view = view_of(vm);
  CHECK(view.contains(inode_of(vm.disk())));
  for (const fs::path& file : {secret, fs::path("/etc/passwd"), fs::path("/bin/sh")}) {
    CAPTURE(file);
    CHECK_FALSE(view.contains(inode_of(file)));
    CHECK_FALSE(fs::exists(proc_of(vm) / "root" / file.relative_path()));
  }
  // Another process's entry would lead to that one's root.
  CHECK(std::ranges::count_if(list_folder(proc_of(vm) / "root/proc"),
                              [](const std::string& name) { return parse_integer(name).has_value(); }) <= 1);
  CHECK_THAT(read_file(proc_of(vm) / "environ"), !contains("PATH="));
}

}  // namespace

void check_confined(const TestVm& vm) {
  for (const std::string& thread : list_folder(proc_of(vm) / "task")) {
    try {
      check_unprivileged(proc_of(vm) / "task" / thread);
    } catch (const Error&) {
      // A worker thread ends when it has been idle.
      if (fs::exists(proc_of(vm) / "task" / thread)) throw;
    }
  }
  for (const char* kind : {"ns/mnt", "ns/net", "ns/ipc", "ns/pid"}) {
    CHECK(fs::read_symlink(proc_of(vm) / kind) != fs::read_symlink(fs::path("/proc/self") / kind));
  }
  const int64_t memory = limit_of(vm, "memory", "memory.limit_in_bytes", "memory.max");
  CHECK(std::cmp_greater(memory, kGuestMemory.count()));
  CHECK(std::cmp_less_equal(memory, (2 * kGuestMemory.count()) + Bytes::mib(256).count()));
  CHECK(limit_of(vm, "cpu", "cpu.cfs_quota_us", "cpu.max") == 200'000);
  const std::string limits = read_file(proc_of(vm) / "limits");
  constexpr std::string_view kFileSize = "Max file size";
  // "unlimited" reads as 0.
  CHECK(std::strtoull(limits.c_str() + limits.find(kFileSize) + kFileSize.size(), nullptr, 10) >=
        fs::file_size(vm.disk()));
  check_secret_unseen(vm);
}

void check_apart(const TestVm& one, const TestVm& other) {
  CHECK(user_of(one) != user_of(other));
  const auto view = view_of(one);
  const auto other_view = view_of(other);
  CHECK_FALSE(view.contains(inode_of(other.disk())));
  CHECK(can_write(one, view.find(inode_of(one.disk()))->second));
  for (const auto& [inode, file] : view) {
    if (!other_view.contains(inode)) continue;
    CAPTURE(file);
    CHECK_FALSE(can_write(one, file));
  }
}

bool share_memory(const TestVm& one, const TestVm& other) {
  const auto other_view = view_of(other);
  return std::ranges::any_of(view_of(one), [&](const auto& file) {
    return other_view.contains(file.first) && fs::file_size(file.second) == kGuestMemory.count();
  });
}

int64_t private_mib(const TestVm& vm) { return std::stol(field_of(proc_of(vm) / "status", "RssAnon")) / 1024; }

int64_t stored_kib(const fs::path& folder) {
  return std::stol(run_checked({.argv = {"du", "--summarize", "--one-file-system", "-k", folder}}, kLimit));
}

}  // namespace space::test
