// The part of btrfs.hpp that looks at where a file's blocks are.
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <optional>

#include "agent/storage/btrfs.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"

namespace space::agent::btrfs {
namespace {

constexpr uint32_t kExtentsAtOnce = 512;

struct Extent {
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t length = 0;
};

// A file's extents in order, from an offset on.
class Extents {
 public:
  Extents(const fs::path& file, uint64_t offset) : file_(Fd::open(file, O_RDONLY)), offset_(offset) {}

  std::optional<Extent> next() {
    auto& map = *reinterpret_cast<fiemap*>(buffer_.data());
    if (index_ == map.fm_mapped_extents) {
      map.fm_start = offset_;
      map.fm_length = FIEMAP_MAX_OFFSET - offset_;
      map.fm_flags = std::exchange(flags_, 0);
      map.fm_extent_count = kExtentsAtOnce;
      check_errno(ioctl(file_.get(), FS_IOC_FIEMAP, &map), "list a disk's extents");
      index_ = 0;
      if (map.fm_mapped_extents == 0) return std::nullopt;
    }
    const fiemap_extent& found = map.fm_extents[index_++];
    const uint64_t before = offset_ - std::min<uint64_t>(offset_, found.fe_logical);
    offset_ = found.fe_logical + found.fe_length;
    // A compressed extent has one address, whichever part of it is meant.
    const uint64_t address = found.fe_physical + ((found.fe_flags & FIEMAP_EXTENT_ENCODED) != 0 ? 0 : before);
    return Extent{.offset = found.fe_logical + before, .address = address, .length = found.fe_length - before};
  }

 private:
  Fd file_;
  uint64_t offset_;
  uint32_t flags_ = FIEMAP_FLAG_SYNC;
  uint32_t index_ = 0;
  std::vector<uint64_t> buffer_ =
      std::vector<uint64_t>((sizeof(fiemap) + (kExtentsAtOnce * sizeof(fiemap_extent))) / sizeof(uint64_t));
};

}  // namespace

size_t count_extents(const fs::path& file, size_t most) {
  size_t count = 0;
  for (Extents extents(file, 0); count < most && extents.next();) ++count;
  return count;
}

// The kernel joins neighbours only if both are shared or both are not, so the same blocks may come in other pieces.
bool share_all_blocks(const fs::path& one, const fs::path& other, uint64_t offset) {
  Extents ours(one, offset);
  Extents theirs(other, offset);
  const auto advance = [](std::optional<Extent>& extent, Extents& extents, uint64_t by) {
    extent =
        by == extent->length ? extents.next() : Extent{extent->offset + by, extent->address + by, extent->length - by};
  };
  std::optional<Extent> our = ours.next();
  std::optional<Extent> their = theirs.next();
  while (our && their && our->offset == their->offset && our->address == their->address) {
    const uint64_t common = std::min(our->length, their->length);
    advance(our, ours, common);
    advance(their, theirs, common);
  }
  return !our && !their;
}

}  // namespace space::agent::btrfs
