#include "agent/storage/btrfs.hpp"

#include <btrfsutil.h>
#include <endian.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::agent::btrfs {
namespace {

Fd open_folder(const fs::path& path) { return Fd::open(path, O_RDONLY | O_DIRECTORY); }

// libbtrfsutil leaves the reason in errno.
void check(btrfs_util_error result, std::string_view doing, const fs::path& path) {
  const int reason = errno;
  if (result != BTRFS_UTIL_OK) throw_errno(fmt::format("{} {}", doing, path.string()), reason);
}

// The items of a tree search are not aligned.
template <typename T>
T read_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

void add_extents(uint64_t address, const char* item, std::vector<MetadataExtent>& extents) {
  const auto chunk = read_at<btrfs_chunk>(item);
  if ((le64toh(chunk.type) & BTRFS_BLOCK_GROUP_DATA) != 0) return;
  for (size_t copy = 0; copy < le16toh(chunk.num_stripes); ++copy) {
    const auto stripe = read_at<btrfs_stripe>(item + offsetof(btrfs_chunk, stripe) + (copy * sizeof(btrfs_stripe)));
    extents.push_back({.chunk = address, .offset = le64toh(stripe.offset), .length = le64toh(chunk.length)});
  }
}

uint64_t read_counter(const fs::path& file) {
  return parse_integer(space::trim(read_file_if_present(file).value_or(""))).value_or(0);
}

}  // namespace

bool is_on_btrfs(const fs::path& path) {
  struct statfs status{};
  check_errno(statfs(path.c_str(), &status), "look at " + path.string());
  return std::cmp_equal(status.f_type, BTRFS_SUPER_MAGIC);
}

void enable_copy_on_write(const fs::path& folder) {
  const Fd handle = open_folder(folder);
  int flags = 0;
  check_errno(ioctl(handle.get(), FS_IOC_GETFLAGS, &flags), "read the store's attributes");
  if ((flags & FS_NOCOW_FL) == 0) return;
  flags &= ~FS_NOCOW_FL;
  check_errno(ioctl(handle.get(), FS_IOC_SETFLAGS, &flags), "turn on copy-on-write in the store");
}

void create_subvolume(const fs::path& path) {
  check(btrfs_util_create_subvolume(path.c_str(), 0, nullptr, nullptr), "make the subvolume", path);
}

void snapshot_subvolume(const fs::path& from, const fs::path& to) {
  check(btrfs_util_create_snapshot(from.c_str(), to.c_str(), 0, nullptr, nullptr), "take a snapshot of", from);
}

void delete_subvolume(const fs::path& path) {
  const btrfs_util_error result = btrfs_util_delete_subvolume(path.c_str(), 0);
  if (result != BTRFS_UTIL_OK && errno == ENOENT) return;
  check(result, "delete the subvolume", path);
}

void share_file(const fs::path& from, const fs::path& to) {
  const std::string doing = "clone " + from.string();
  const Fd source = Fd::open(from, O_RDONLY | O_NOFOLLOW);
  const Fd clone = Fd::open(to, O_WRONLY | O_CREAT | O_EXCL);
  struct stat status{};
  check_errno(fstat(source.get(), &status), doing);
  check_errno(ioctl(clone.get(), FICLONE, source.get()), doing);
  check_errno(fchown(clone.get(), status.st_uid, status.st_gid), doing);
  check_errno(fchmod(clone.get(), status.st_mode & ACCESSPERMS), doing);
}

void commit(const fs::path& path) { check(btrfs_util_sync(path.c_str()), "sync", path); }

std::vector<uint64_t> deleted_subvolumes(const fs::path& path) {
  uint64_t* ids = nullptr;
  size_t count = 0;
  check(btrfs_util_deleted_subvolumes(path.c_str(), &ids, &count), "list the deleted subvolumes of", path);
  std::vector<uint64_t> deleted(ids, ids + count);
  std::free(ids);
  return deleted;
}

void trim(const fs::path& path) {
  fstrim_range everything{.len = UINT64_MAX};
  ioctl(open_folder(path).get(), FITRIM, &everything);
}

fs::path data_counters(const fs::path& path) {
  const Fd handle = open_folder(path);
  btrfs_ioctl_fs_info_args info{};
  check_errno(ioctl(handle.get(), BTRFS_IOC_FS_INFO, &info), "identify the store's btrfs");
  std::string id = to_hex({reinterpret_cast<const char*>(info.fsid), sizeof info.fsid});
  for (const size_t dash : {8, 13, 18, 23}) id.insert(dash, "-");
  return fs::path("/sys/fs/btrfs") / id / "allocation/data";
}

// In the order in which bytes pass through them, so that one which moves meanwhile is counted twice and never missed.
uint64_t uncommitted_bytes(const fs::path& counters) {
  uint64_t total = 0;
  for (const char* name : {"bytes_may_use", "bytes_reserved"}) total += read_counter(counters / name);
  return total;
}

uint64_t closed_bytes(const fs::path& counters) { return read_counter(counters / "bytes_readonly"); }

std::vector<MetadataExtent> metadata_extents(const fs::path& path) {
  const Fd handle = open_folder(path);
  btrfs_ioctl_search_args search{};
  btrfs_ioctl_search_key& key = search.key;
  key.tree_id = BTRFS_CHUNK_TREE_OBJECTID;
  key.min_objectid = key.max_objectid = BTRFS_FIRST_CHUNK_TREE_OBJECTID;
  key.min_type = key.max_type = BTRFS_CHUNK_ITEM_KEY;
  key.max_offset = key.max_transid = UINT64_MAX;
  std::vector<MetadataExtent> extents;
  do {
    key.nr_items = UINT32_MAX;
    check_errno(ioctl(handle.get(), BTRFS_IOC_TREE_SEARCH, &search), "list the chunks of the store's btrfs");
    const char* next = search.buf;
    for (uint32_t index = 0; index < key.nr_items; ++index) {
      const auto header = read_at<btrfs_ioctl_search_header>(next);
      add_extents(header.offset, next + sizeof header, extents);
      next += sizeof header + header.len;
      key.min_offset = header.offset + 1;
    }
  } while (key.nr_items > 0);
  return extents;
}

}  // namespace space::agent::btrfs
