#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <vector>

#include "guest/protocol/messages.hpp"
#include "guest/protocol/tree.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"

namespace space::guest {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

std::vector<std::string> names_in(const Fd& folder, const std::string& path) {
  const std::string doing = "list " + path;
  const std::unique_ptr<DIR, CloseFolder> listing(fdopendir(folder.duplicate().release()));
  if (!listing) throw_errno(doing);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) throw_errno(doing);
  std::ranges::sort(names);
  return names;
}

class Packer {
 public:
  Packer(ByteSink sink, std::function<void(const std::string&)> warn)
      : sink_(std::move(sink)), warn_(std::move(warn)) {}

  void pack(const std::string& path) {
    const std::string doing = "read " + path;
    struct stat status{};
    check_errno(stat(path.c_str(), &status), doing);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
      throw Error("bad_path", path + " is neither a file nor a folder");
    }
    add_opened(Fd(check_errno(open(path.c_str(), O_RDONLY | O_CLOEXEC), doing)), "", status, path, 0);
    sink_(unsent_);
  }

 private:
  void add_opened(const Fd& opened, const std::string& name, const struct stat& status, const std::string& path,
                  size_t depth) {
    if (depth > kMaxTreeDepth) {
      throw Error("too_large", path + " is more than " + std::to_string(kMaxTreeDepth) + " folders deep");
    }
    const bool folder = S_ISDIR(status.st_mode);
    add_record(encode(TreeEntry{folder ? TreeEntry::kFolder : TreeEntry::kFile, name, status.st_mode & ACCESSPERMS}));
    if (folder) {
      const std::string prefix = path.ends_with('/') ? path : path + "/";
      for (const std::string& child : names_in(opened, path)) add_child(opened, child, prefix + child, depth + 1);
    } else {
      add_content(opened, path);
    }
    add_record("");
  }

  void add_child(const Fd& folder, const std::string& name, const std::string& path, size_t depth) {
    const std::string doing = "read " + path;
    struct stat status{};
    check_errno(fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW), doing);
    if (S_ISLNK(status.st_mode)) {
      std::string target(PATH_MAX, '\0');
      target.resize(check_errno(readlinkat(folder.get(), name.c_str(), target.data(), target.size()), doing));
      add_record(encode(TreeEntry{.type = TreeEntry::kLink, .name = name, .target = target}));
    } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
      const Fd opened(check_errno(openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC), doing));
      add_opened(opened, name, status, path, depth);
    } else {
      warn_("left out " + path + ", which is a device, a socket or a pipe");
    }
  }

  void add_content(const Fd& file, const std::string& path) {
    const std::string doing = "read " + path;
    while (const size_t count =
               check_errno(TEMP_FAILURE_RETRY(read(file.get(), piece_.data(), piece_.size())), doing)) {
      add_record({piece_.data(), count});
    }
  }

  void add_record(std::string_view record) {
    if (unsent_.size() + kLengthSize + record.size() > kChunkSize) {
      sink_(unsent_);
      unsent_.clear();
    }
    append_number(unsent_, record.size(), kLengthSize);
    unsent_ += record;
  }

  ByteSink sink_;
  std::function<void(const std::string&)> warn_;
  std::string unsent_;
  std::vector<char> piece_ = std::vector<char>(kMaxTreeRecord - kLengthSize);
};

}  // namespace

void pack_tree(const std::string& path, const ByteSink& sink, const std::function<void(const std::string&)>& warn) {
  Packer(sink, warn).pack(path);
}

std::string copy_name(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.empty() || name == ".." ? "." : std::string(name);
}

}  // namespace space::guest
