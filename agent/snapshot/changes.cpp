#include "agent/snapshot/changes.hpp"

#include "agent/node/failure.hpp"
#include "agent/storage/btrfs.hpp"

namespace space::agent {
namespace {

constexpr Duration kFlushLimit = 20s;
constexpr Duration kAskLimit = 5s;
// ext4 notes each freeze and thaw in its superblock. No change of a file touches that block alone.
constexpr uint64_t kSuperblockEnd = 4096;

}  // namespace

void flush_guest(const Machine& machine, const std::stop_token& stop) {
  if (const auto guest = machine.guest()) failure_of([&] { guest->sync(Deadline(kFlushLimit, stop)); });
}

std::string work_mark_of(const Machine& machine, const std::stop_token& stop) {
  std::string mark;
  if (const auto guest = machine.guest()) failure_of([&] { mark = guest->work_mark(Deadline(kAskLimit, stop)); });
  return mark;
}

bool has_same_disk(const Machine& machine, const Catalog& catalog, const std::string& snapshot_id) {
  bool same = false;
  failure_of([&] {
    same = btrfs::share_all_blocks(machine.disk(), catalog.folder(snapshot_id) / kDiskImage, kSuperblockEnd);
  });
  return same;
}

bool has_been_still(const Machine& machine, const SnapshotNote& checkpoint, const std::stop_token& stop) {
  if (const auto since = machine.paused_since())
    return since->time_since_epoch() / 1ms <= checkpoint.snapshot.created_at;
  return !checkpoint.work_mark.empty() && checkpoint.work_mark == work_mark_of(machine, stop);
}

}  // namespace space::agent
