#include "agent/storage/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>

#include "agent/storage/btrfs.hpp"
#include "agent/wire/store_terms.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {
namespace {

// Starts the name of a clone that is not whole yet.
constexpr std::string_view kUnfinished = ".unfinished-";
constexpr std::string_view kSpare = ".spare";
constexpr const char* kStampAttribute = "user.space.published";
constexpr Duration kLongestDip = 250ms;

void rename_to_new(const fs::path& from, const fs::path& to) {
  const std::string doing = "make the subvolume " + to.string();
  check_errno(renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE), doing);
}

// The kernel sets a file's change time at each write, and no call sets it back.
std::string stamp_of(const fs::path& subvolume) {
  crypto::Sha256 hash;
  for (const std::string& name : list_folder(subvolume)) {
    struct stat file{};
    if (lstat((subvolume / name).c_str(), &file) < 0) continue;
    hash.add(fmt::format("{}/{}/{}.{}/", name, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
  }
  return hash.digest();
}

// btrfs moves room between its counters in steps, as when it makes or removes a chunk, and a commit sets that off.
bool lasts(const std::function<bool()>& shortage) {
  const Deadline deadline(kLongestDip);
  while (shortage()) {
    if (!deadline.pause(10ms)) return shortage();
  }
  return false;
}

}  // namespace

Store::Store(const fs::path& data, std::optional<Bytes> image_size)
    : data_(data), root_(data / "store"), spare_(root_ / kSpare) {
  make_folders(root_);
  const fs::path image = data_ / "store.img";
  const bool in_use_without_image = !fs::exists(image) && !list_folder(root_).empty();
  const bool wants_image = fs::exists(image) || (image_size && !in_use_without_image);
  if (wants_image || !btrfs::is_on_btrfs(root_)) image_.emplace(image, root_, image_size);
  btrfs::enable_copy_on_write(root_);
  data_counters_ = btrfs::data_counters(root_);
  reserve_ = wire::reserve_of_store(Bytes(room_at(root_).total));
  for (const std::string& name : list_folder(root_)) {
    if (name.starts_with(kUnfinished)) btrfs::delete_subvolume(root_ / name);
  }
}

fs::path Store::path_of(const std::string& name) const {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos) {
    throw Error("bad_request", fmt::format("\"{}\" cannot name a subvolume", printable(name)));
  }
  return root_ / name;
}

bool Store::contains(const std::string& name) const { return fs::exists(path_of(name)); }

std::vector<std::string> Store::names() const {
  std::vector<std::string> names = list_folder(root_);
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with(kUnfinished) || name == kSpare || name.starts_with(kSnapshotMark);
  });
  return names;
}

std::vector<std::string> Store::snapshot_names() const {
  std::vector<std::string> names = list_folder(root_);
  std::erase_if(names, [](const std::string& name) { return !name.starts_with(kSnapshotMark); });
  return names;
}

void Store::create(const std::string& name) { btrfs::create_subvolume(path_of(name)); }

// A subvolume snapshot would wait for a commit of the whole btrfs, and so for what other guests are writing.
void Store::clone(const std::string& from, const std::string& to) {
  const fs::path source = path_of(from);
  if (!fs::exists(source)) throw_errno("clone " + source.string(), ENOENT);
  const fs::path draft = root_ / fmt::format("{}{}", kUnfinished, to_hex(random_bytes(8)));
  btrfs::create_subvolume(draft);
  Undo delete_draft([&] { btrfs::delete_subvolume(draft); });
  for (const std::string& file : list_folder(source)) btrfs::share_file(source / file, draft / file);
  rename_to_new(draft, path_of(to));
  delete_draft.commit();
}

void Store::publish(const std::string& draft, const std::string& name) {
  // Each file by itself, because only that reports a write that failed.
  for (const auto& entry : fs::recursive_directory_iterator(path_of(draft))) {
    if (entry.is_regular_file()) sync_path(entry.path());
  }
  const std::string stamp = stamp_of(path_of(draft));
  check_errno(setxattr(path_of(draft).c_str(), kStampAttribute, stamp.data(), stamp.size(), 0), "stamp a subvolume");
  sync_path(path_of(draft));
  rename_to_new(path_of(draft), path_of(name));
  sync_path(root_);
  if (image_) image_->secure();
}

bool Store::is_as_published(const std::string& name) const {
  std::array<char, 128> stamp{};
  const ssize_t size = getxattr(path_of(name).c_str(), kStampAttribute, stamp.data(), stamp.size());
  return size > 0 && std::string_view(stamp.data(), size) == stamp_of(path_of(name));
}

void Store::remove(const std::string& name) {
  if (image_) image_->make_room_for_delete();
  if (!contains(name)) return;
  btrfs::delete_subvolume(path_of(name));
  if (free_space() < reserve_) give_room_back();
}

Bytes Store::free_space() const { return free_space_with(0); }

Bytes Store::free_space_with(uint64_t returning) const {
  const uint64_t uncommitted = btrfs::uncommitted_bytes(data_counters_);
  uint64_t free = room_at(root_).free + returning;
  if (image_) free = std::min(free, room_at(data_).free);
  return Bytes(free - std::min(free, uncommitted));
}

Bytes Store::size() const {
  const uint64_t whole = room_at(root_).total;
  return Bytes(image_ ? std::min(whole, room_at(data_).total) : whole);
}

// A closed chunk can stay so for longer than a dip: its removal waits for a commit, and a scrub reads all of it.
Bytes Store::free_space_soon() const { return free_space_with(btrfs::closed_bytes(data_counters_)); }

bool Store::looks_short() const { return free_space_soon().count() < 2 * reserve_.count(); }

bool Store::has_room_to_spare() const {
  const bool is_short = known_short_ ? looks_short() : lasts([this] { return looks_short(); });
  known_short_ = is_short;
  return !is_short;
}

void Store::drop_spare_files() {
  if (has_room_to_spare()) return;
  // Listed first, so that the room of one that another thread has just dropped is given back too.
  const std::vector<std::string> names = list_folder(spare_);
  if (!names.empty()) give_room_back();
  for (const std::string& name : names) {
    if (!lasts([this] { return looks_short(); })) break;
    log::warning("{} is given up to make room in the store", name);
    fs::remove_all(spare_ / name);
    give_room_back();
  }
  if (!looks_short()) known_short_ = false;
}

Bytes Store::reserve() const { return reserve_; }

void Store::require_room(Bytes wanted) {
  if (image_) image_->secure();
  const Bytes needed(reserve_.count() + wanted.count());
  Bytes free;
  const auto is_short = [&] {
    free = free_space();
    return free < needed;
  };
  if (!is_short()) return;
  give_room_back();
  drop_spare_files();
  if (lasts(is_short)) {
    throw Error("store_full",
                fmt::format("the node's store has {} free, and keeps {} in reserve{}", free.rounded(),
                            reserve_.rounded(), wanted == Bytes() ? "" : ", and this takes " + wanted.rounded()),
                "delete sandboxes or templates, or free space on the disk that holds " + data_.string());
  }
}

void Store::release() {
  if (image_) image_->unmount();
}

// Blocks come free when the cleaner has been through a deleted subvolume, and a commit has followed.
void Store::give_room_back() {
  const Deadline deadline(60s);
  const std::vector<uint64_t> hopeless = outlasted_wait_.copy();
  const auto is_awaited = [&](uint64_t id) { return std::ranges::find(hopeless, id) == hopeless.end(); };
  std::vector<uint64_t> left;
  do {
    btrfs::commit(root_);
    left = btrfs::deleted_subvolumes(root_);
  } while (std::ranges::any_of(left, is_awaited) && deadline.pause(100ms));
  *outlasted_wait_.lock() = std::move(left);
  btrfs::commit(root_);
  // From where spare files are dropped, or else dropping one would seem to have freed nothing, and all would go.
  if (image_ && room_at(data_).free < 2 * reserve_.count()) image_->shrink();
}

}  // namespace space::agent
