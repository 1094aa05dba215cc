#include "agent/storage/store_image.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "agent/storage/btrfs.hpp"
#include "agent/storage/loop.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr Bytes kSmallestImage = Bytes::mib(512);
constexpr Bytes kSmallImage = Bytes::gib(8);
// ext4 holds no file of 16TiB.
constexpr Bytes kLargestDefaultImage = Bytes::gib(8192);
constexpr Bytes kBallast = Bytes::mib(32);

bool is_mount_point(const fs::path& path) {
  struct statx status{};
  check_errno(statx(AT_FDCWD, path.c_str(), 0, 0, &status), "look at " + path.string());
  return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void make_image(const fs::path& file, Bytes size) {
  if (size < kSmallestImage) {
    throw Error("bad_size", fmt::format("a store of {} is too small", size.rounded()),
                fmt::format("give it at least {}", kSmallestImage.text()));
  }
  // A new file each time: the mkfs of an agent that was killed may still be writing to the old one.
  const fs::path draft = file.string() + ".draft";
  fs::remove(draft);
  Undo remove_draft([&] { fs::remove(draft); });
  const Fd handle = Fd::open(draft, O_RDWR | O_CREAT | O_EXCL);
  check_errno(ftruncate(handle.get(), static_cast<off_t>(size.count())), "make the store's image");
  // With two copies of its metadata a btrfs sets room aside for it at once, before data can take all of a small one.
  const char* metadata = size < kSmallImage ? "dup" : "single";
  run_checked({.argv = {"mkfs.btrfs", "--quiet", "--nodiscard", "--metadata", metadata, "/proc/self/fd/3"},
               .fds = {handle.get()}},
              300s);
  sync_path(draft);
  fs::rename(draft, file);
  sync_path(file.parent_path());
}

void mount_image(const fs::path& file, const fs::path& mount_point) {
  const LoopDevice device = attach_loop(file);
  if (mount(device.path.c_str(), mount_point.c_str(), "btrfs", MS_NODEV | MS_NOSUID | MS_NOATIME, "discard=async") <
      0) {
    if (errno != ENODEV) throw_errno("mount " + file.string());
    throw Error("no_btrfs", "this machine's kernel has no btrfs",
                "install its extra modules, and run `modprobe btrfs`");
  }
}

}  // namespace

StoreImage::StoreImage(fs::path file, fs::path mount_point, std::optional<Bytes> size)
    : file_(std::move(file)), mount_point_(std::move(mount_point)) {
  const Fd turn = Fd::open(file_.parent_path(), O_RDONLY | O_DIRECTORY);
  check_errno(TEMP_FAILURE_RETRY(flock(turn.get(), LOCK_EX)), "lock the store's folder");
  if (!is_mount_point(mount_point_)) {
    const Bytes disk = Bytes::mib(room_at(file_.parent_path()).total >> 20U);
    if (!fs::exists(file_)) make_image(file_, size.value_or(std::clamp(disk, kSmallestImage, kLargestDefaultImage)));
    mount_image(file_, mount_point_);
  }
  secure();
}

void StoreImage::unmount() {
  // A VMM that was just killed may hold its disk for a moment more.
  const Deadline deadline(30s);
  while (is_mount_point(mount_point_) && umount2(mount_point_.c_str(), UMOUNT_NOFOLLOW) < 0) {
    const int reason = errno;
    if (reason != EBUSY || !deadline.pause(50ms)) throw_errno("unmount " + mount_point_.string(), reason);
  }
  fs::remove(ballast());
}

void StoreImage::secure() {
  for (const btrfs::MetadataExtent& extent : btrfs::metadata_extents(mount_point_)) {
    if (allocated_.lock()->contains({extent.chunk, extent.offset})) continue;
    if (room_at(file_).free < extent.length + kBallast.count()) continue;
    const Fd image = Fd::open(file_, O_WRONLY);
    // Some file systems cannot allocate ahead, and then there is only the reserve.
    fallocate(image.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.offset), static_cast<off_t>(extent.length));
    allocated_.lock()->emplace(extent.chunk, extent.offset);
  }
  if (!fs::exists(ballast()) && room_at(file_).free > 3 * kBallast.count()) {
    fallocate(Fd::open(ballast(), O_WRONLY | O_CREAT).get(), 0, 0, static_cast<off_t>(kBallast.count()));
  }
}

void StoreImage::make_room_for_delete() {
  if (room_at(file_).free < kBallast.count()) fs::remove(ballast());
}

void StoreImage::shrink() {
  btrfs::trim(mount_point_);
  allocated_.lock()->clear();
  secure();
}

fs::path StoreImage::ballast() const { return fs::path(file_).replace_extension("ballast"); }

Room room_at(const fs::path& path) {
  struct statvfs status{};
  check_errno(statvfs(path.c_str(), &status), "measure the free space at " + path.string());
  return {.total = status.f_blocks * status.f_frsize, .free = status.f_bavail * status.f_frsize};
}

}  // namespace space::agent
