#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::agent {

struct FileAttributes {
  mode_t mode = 0755;
  uid_t owner = 0;
  gid_t group = 0;
  time_t modified = std::time(nullptr);
  std::map<std::string, std::string> xattrs;
};

// A guest's root file system while it is still a folder on the host. One thread owns it.
//
// Nothing can reach outside. The kernel resolves each path's folder as if this were the root, links included, and the
// last part is never followed. A path with ".." is refused, and there is no way to make a device node.
// Whatever is added takes the place of what had its name, and missing folders above it are made.
class RootFolder {
 public:
  static constexpr int kDepthLimit = 256;

  explicit RootFolder(fs::path folder);

  // A folder that is there already keeps what it holds.
  void add_folder(std::string_view path, const FileAttributes& attributes = {});
  // `fill` writes to the descriptor of the new, empty file.
  void add_file(std::string_view path, const FileAttributes& attributes, const std::function<void(int)>& fill);
  void add_text(std::string_view path, std::string_view text, mode_t mode = 0644);
  void add_symlink(std::string_view path, const std::string& target, const FileAttributes& attributes = {});
  void add_hard_link(std::string_view path, std::string_view target);
  void add_fifo(std::string_view path, const FileAttributes& attributes);

  // These two follow links.
  bool contains(std::string_view path) const;
  bool has_folder(std::string_view path) const;
  // Makes the folder that `path` leads to, unless it is there. True if it was made.
  bool ensure_folder(std::string_view path, mode_t mode = 0755);

  // From here on, all that was added so far counts as older.
  void start_layer();
  // Removes what is older at `path` and below it.
  void remove_older(std::string_view path);
  // The same, but the folder itself stays.
  void remove_older_in(std::string_view folder);

  // Gives folders back the times that adding to them changed. Call it last.
  void restore_times();

  const fs::path& path() const { return path_; }
  // No fewer than the inodes that it holds.
  uint64_t entries() const { return names_claimed_ + folders_made_; }
  uint64_t folders_made() const { return folders_made_; }

 private:
  struct Place {
    Fd folder;
    std::string name;
  };
  struct Folder {
    int depth = 0;
    time_t modified = 0;
  };

  Fd resolve(const std::string& path, int flags) const;
  Fd make_folders_to(const std::string& path);
  Fd make_folder_in(const Fd& parent, const std::string& name);
  Place claim(std::string_view path);
  void remove(const Fd& folder, const std::string& name);
  void prune(const Fd& folder, const std::string& name);
  void restore_times(const Fd& folder);

  fs::path path_;
  Fd root_;
  uint64_t names_claimed_ = 0;
  uint64_t folders_made_ = 0;
  std::map<ino_t, Folder> folders_;
  std::set<std::pair<ino_t, std::string>> in_this_layer_;  // by folder and name, since links give one place many paths
};

// "/a/b" for "a/b", "./a//b/" and the like, and "/" for the root. Throws "unsafe_path" for one with "..".
std::string plain_path(std::string_view path);

}  // namespace space::agent
