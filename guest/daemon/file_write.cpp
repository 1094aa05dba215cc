// The action of a file task that writes a file.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <tuple>
#include <vector>

#include "guest/daemon/file_system.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::guest {
namespace {

constexpr int kMaxLinks = 40;

// A write goes through a link, also one that leads nowhere yet.
fs::path follow_links(fs::path path) {
  for (int count = 0; count < kMaxLinks; ++count) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    if (no_link) return path;
    path = path.parent_path() / target;
  }
  throw_file_error("write", path, ELOOP);
}

void copy_input(const Fd& file, const fs::path& path) {
  std::vector<char> buffer(64 << 10);
  while (const size_t count = read_some(STDIN_FILENO, buffer)) {
    for (size_t done = 0; done < count;) {
      done += check_file(write(file.get(), buffer.data() + done, count - done), "write", path);
    }
  }
}

// Whether a new file can take its place. Not so for /etc/hosts, which is mounted, or in a folder that is not ours.
bool is_replaceable(const fs::path& path, const struct stat& old) {
  struct stat folder{};
  if (stat(path.parent_path().c_str(), &folder) != 0 || folder.st_dev != old.st_dev || is_made_up(path)) return false;
  return geteuid() == 0 || (geteuid() == old.st_uid && access(path.parent_path().c_str(), W_OK) == 0);
}

void give_name(const Fd& file, const fs::path& path, bool existed, bool replace) {
  const std::string name = std::string(existed ? kDraftOfChange : kDraftOfNew) + to_hex(random_bytes(8));
  const fs::path draft = path.parent_path() / name;
  const std::string unnamed = "/proc/self/fd/" + std::to_string(file.get());
  check_file(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW), "write", path);
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), replace ? 0 : RENAME_NOREPLACE) == 0) return;
  const int reason = errno;
  unlink(draft.c_str());
  throw_file_error("write", path, reason);
}

// The file has no name until it is whole, so a task that is killed leaves nothing behind. Nothing if the file system
// has no such files.
Fd write_anew(const fs::path& path, const FileRequest& request, const std::optional<struct stat>& old) {
  Fd file(open(path.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (!file && errno == EOPNOTSUPP) return {};
  check_file(file.get(), "write", path);
  copy_input(file, path);
  if (old) std::ignore = fchown(file.get(), old->st_uid, old->st_gid);
  if (old || request.mode) {
    check_file(fchmod(file.get(), (request.mode ? *request.mode : old->st_mode) & 07777), "set the mode of", path);
  }
  give_name(file, path, old.has_value(), request.replace);
  return file;
}

Fd write_in_place(const fs::path& path, const FileRequest& request) {
  Fd file(check_file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0666), "write", path));
  copy_input(file, path);
  if (request.mode) check_file(fchmod(file.get(), *request.mode & 07777), "set the mode of", path);
  return file;
}

}  // namespace

FileInfo write_from_input(const fs::path& path, const FileRequest& request) {
  const fs::path real = follow_links(path);
  struct stat status{};
  std::optional<struct stat> old;
  if (stat(real.c_str(), &status) == 0) {
    require_regular(status, "write", path);
    if (!request.replace) throw_file_error("write", path, EEXIST);
    check_file(access(real.c_str(), W_OK), "write", path);
    old = status;
  } else if (errno == ENOENT) {
    make_parents(real);
  } else {
    throw_file_error("write", path);
  }
  Fd file = !old || is_replaceable(real, *old) ? write_anew(real, request, old) : Fd();
  if (!file) file = write_in_place(real, request);
  check_file(fstat(file.get(), &status), "write", path);
  return describe(path, status);
}

}  // namespace space::guest
