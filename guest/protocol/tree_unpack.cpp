#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "guest/protocol/tree.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::guest {
namespace {

[[noreturn]] void refuse(const std::string& what) { throw Error("bad_tree", "the copy " + what); }

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= NAME_MAX && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

// One name in an open folder.
struct Place {
  int folder = -1;
  std::string name;
  std::string shown;  // its printable path
};

// Such as a guest's /etc/hosts, which cannot be replaced.
bool is_mount_point(const Place& place) {
  struct statx status{};
  return statx(place.folder, place.name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

class Unpacker {
 public:
  explicit Unpacker(ByteSource source) : source_(std::move(source)) {}

  void unpack(const std::string& target, const std::string& name) {
    const std::optional<TreeEntry> entry = next_entry();
    if (!entry || entry->type == TreeEntry::kLink) refuse("starts with neither a file nor a folder");
    std::error_code missing;
    if (fs::is_directory(target, missing)) {
      const Fd folder = Fd::open(target, O_PATH | O_DIRECTORY);
      make(*entry, {folder.get(), name, printable((fs::path(target) / name).string())}, 0);
    } else if (entry->type == TreeEntry::kFile && target.ends_with('/')) {
      throw Error("no_such_file", "there is no folder " + printable(target));
    } else {
      make_named(*entry, target.ends_with('/') ? fs::path(target).parent_path() : fs::path(target));
    }
  }

 private:
  // The user gave this very path, so a link or a device there, such as /dev/stdout, is written through.
  void make_named(const TreeEntry& entry, const fs::path& path) {
    const std::string shown = printable(path.string());
    const std::string doing = "write " + shown;
    std::error_code missing;
    if (entry.type == TreeEntry::kFile && fs::exists(path, missing) && !fs::is_regular_file(fs::symlink_status(path))) {
      copy_content(Fd::open(path, O_WRONLY | O_TRUNC), doing);
      return;
    }
    const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
    const Fd folder(check_errno(open(parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), doing));
    make(entry, {folder.get(), path.filename(), shown}, 0);
  }

  void make(const TreeEntry& entry, const Place& place, size_t depth) {
    if (depth > kMaxTreeDepth) refuse("is more than " + std::to_string(kMaxTreeDepth) + " folders deep");
    switch (entry.type) {
      case TreeEntry::kFile:
        return make_file(entry, place);
      case TreeEntry::kFolder:
        return make_folder(entry, place, depth);
      case TreeEntry::kLink:
        return make_link(entry, place);
      default:
        refuse("holds something that is no file, folder or link");
    }
  }

  void make_file(const TreeEntry& entry, const Place& place) {
    const std::string doing = "write " + place.shown;
    const auto open_for_writing = [&](const std::string& name, int flags) {
      return Fd(
          check_errno(openat(place.folder, name.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC | flags, 0600), doing));
    };
    if (is_mount_point(place)) return copy_content(open_for_writing(place.name, O_TRUNC), doing);

    const Fd file = open_for_writing(draft_, O_CREAT | O_EXCL);
    Undo remove_draft([&] { unlinkat(place.folder, draft_.c_str(), 0); });
    copy_content(file, doing);
    check_errno(fchmod(file.get(), entry.mode & ACCESSPERMS), doing);
    check_errno(renameat(place.folder, draft_.c_str(), place.folder, place.name.c_str()), doing);
    remove_draft.commit();
  }

  void make_link(const TreeEntry& entry, const Place& place) {
    if (entry.target.find('\0') != std::string::npos) refuse("holds a link with a zero byte in it");
    const std::string doing = "make the link " + place.shown;
    check_errno(symlinkat(entry.target.c_str(), place.folder, draft_.c_str()), doing);
    Undo remove_draft([&] { unlinkat(place.folder, draft_.c_str(), 0); });
    check_errno(renameat(place.folder, draft_.c_str(), place.folder, place.name.c_str()), doing);
    remove_draft.commit();
  }

  void make_folder(const TreeEntry& entry, const Place& place, size_t depth) {
    const std::string doing = "make the folder " + place.shown;
    const bool made = mkdirat(place.folder, place.name.c_str(), 0700) == 0;
    if (!made && errno != EEXIST) throw_errno(doing);
    const Fd folder(
        check_errno(openat(place.folder, place.name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), doing));
    while (const std::optional<TreeEntry> child = next_entry()) {
      if (!is_plain_name(child->name)) refuse("holds the name '" + printable(child->name.substr(0, NAME_MAX)) + "'");
      make(*child, {folder.get(), child->name, place.shown + "/" + printable(child->name)}, depth + 1);
    }
    // Last, since it may forbid writing. A folder that was there keeps its own.
    if (made) check_errno(fchmod(folder.get(), entry.mode & ACCESSPERMS), doing);
  }

  void copy_content(const Fd& file, const std::string& doing) {
    for (std::string_view piece = next_record(); !piece.empty(); piece = next_record()) {
      while (!piece.empty()) {
        piece.remove_prefix(check_errno(TEMP_FAILURE_RETRY(write(file.get(), piece.data(), piece.size())), doing));
      }
    }
  }

  // Nothing at a folder's end.
  std::optional<TreeEntry> next_entry() {
    const std::string_view record = next_record();
    if (record.empty()) return std::nullopt;
    std::optional<TreeEntry> entry = decode<TreeEntry>(record);
    if (!entry) refuse("holds a malformed entry");
    return entry;
  }

  // Valid until the next call.
  std::string_view next_record() {
    const uint64_t length = read_number(next_bytes(kLengthSize));
    if (length > kMaxTreeRecord) refuse("holds an oversized record");
    return next_bytes(length);
  }

  std::string_view next_bytes(size_t count) {
    for (size_t filled = 0; filled < count;) {
      const size_t more = source_(std::span(record_).subspan(filled, count - filled));
      if (more == 0) refuse("was cut short");
      filled += more;
    }
    return {record_.data(), count};
  }

  ByteSource source_;
  std::vector<char> record_ = std::vector<char>(kMaxTreeRecord);
  std::string draft_ = ".space-" + to_hex(random_bytes(8));
};

}  // namespace

void unpack_tree(const ByteSource& source, const std::string& target, const std::string& name) {
  Unpacker(source).unpack(target, name);
}

}  // namespace space::guest
