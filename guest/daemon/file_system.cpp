#include "guest/daemon/file_system.hpp"

#include <sys/statfs.h>

#include <cstring>
#include <map>

#include "guest/daemon/account.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr size_t kMaxName = 256;

const char* code_of(int number) {
  switch (number) {
    case ENOENT:
      return "no_such_file";
    case EEXIST:
      return "already_exists";
    case EACCES:
    case EPERM:
    case EBUSY:  // a mount point
      return "permission_denied";
    case ENOTDIR:
      return "not_a_folder";
    case EISDIR:
      return "is_a_folder";
    case ENXIO:
      return "not_a_file";
    case ENOTEMPTY:
      return "not_empty";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "no_space";
    case EROFS:
      return "read_only";
    case ELOOP:
    case ENAMETOOLONG:
    case EINVAL:
      return "bad_path";
    default:
      return "system";
  }
}

uint8_t type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileInfo::kFile;
  if (S_ISDIR(mode)) return FileInfo::kFolder;
  return S_ISLNK(mode) ? FileInfo::kLink : FileInfo::kOther;
}

template <std::string (*look_up)(id_t)>
const std::string& cached_name(id_t id) {
  static std::map<id_t, std::string> names;
  const auto found = names.find(id);
  return (found != names.end() ? found : names.emplace(id, look_up(id).substr(0, kMaxName)).first)->second;
}

}  // namespace

void throw_file_error(std::string_view verb, const fs::path& path, int number) {
  throw Error(code_of(number), "cannot " + std::string(verb) + " " + path.string() + ": " + std::strerror(number));
}

void require_regular(const struct stat& status, std::string_view verb, const fs::path& path) {
  if (S_ISDIR(status.st_mode)) throw_file_error(verb, path, EISDIR);
  if (S_ISREG(status.st_mode)) return;
  throw Error("not_a_file", "cannot " + std::string(verb) + " " + path.string() + ": it is a device, socket or pipe");
}

bool is_made_up(const fs::path& path) {
  struct statfs system{};
  return statfs(path.c_str(), &system) == 0 && system.f_blocks == 0;
}

void make_parents(const fs::path& path) {
  const fs::path parent = path.parent_path();
  struct stat status{};
  if (stat(parent.c_str(), &status) == 0 || errno != ENOENT) return;
  make_parents(parent);
  if (mkdir(parent.c_str(), 0777) != 0 && errno != EEXIST) throw_file_error("make the folder", parent);
}

FileInfo describe(const fs::path& path, const struct stat& status) {
  FileInfo info{.name = path.filename(),
                .path = path,
                .type = type_of(status.st_mode),
                .size = static_cast<uint64_t>(status.st_size),
                .mode = status.st_mode & 07777,
                .uid = status.st_uid,
                .gid = status.st_gid,
                .owner = cached_name<user_name>(status.st_uid),
                .group = cached_name<group_name>(status.st_gid),
                .modified_ms = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000)};
  std::error_code gone;
  if (info.type == FileInfo::kLink) info.target = fs::read_symlink(path, gone);
  return info;
}

}  // namespace space::guest
