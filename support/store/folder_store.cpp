#include "support/store/folder_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "support/store/names.hpp"

namespace space::store {
namespace {

using Clock = std::chrono::system_clock;

// No object can have this name.
constexpr const char* kDrafts = "+drafts";
constexpr auto kAbandonedAfter = 1h;
constexpr int kMostTries = 10;

std::optional<struct stat> status_of(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return status;
  const int reason = errno;
  if (reason != ENOENT && reason != ENOTDIR) throw_errno("look at " + path.string(), reason);
  return std::nullopt;
}

ObjectInfo info_of(std::string name, const struct stat& status) {
  const auto since = std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return {std::move(name), static_cast<uint64_t>(status.st_size), Clock::time_point(since)};
}

void make_durable_folders(const fs::path& path) {
  if (status_of(path)) return;
  make_durable_folders(path.parent_path());
  make_folders(path);
  sync_path(path.parent_path());
}

void sync_nearest_folder(const fs::path& path) {
  try {
    sync_path(path);
  } catch (const Error& error) {
    if (error.code() != "no_such_file") throw;
    sync_nearest_folder(path.parent_path());
  }
}

std::string read_range(const Fd& file, std::optional<Range> range) {
  const auto size = static_cast<uint64_t>(check_errno(lseek(file.get(), 0, SEEK_END), "read an object"));
  const uint64_t start = range ? std::min(range->offset, size) : 0;
  const uint64_t length = range ? std::min(range->length, size - start) : size;
  if (length > kLargestRead) throw Error("too_large", "an object is larger than the limit of 256MiB for one read");
  check_errno(lseek(file.get(), static_cast<off_t>(start), SEEK_SET), "read an object");
  std::string bytes(length, '\0');
  size_t done = 0;
  while (done < length) {
    const size_t count = read_some(file.get(), std::span(bytes).subspan(done));
    if (count == 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

class FolderStore final : public ObjectStore {
 public:
  FolderStore(const fs::path& root, IfMissing if_missing) : root_(fs::absolute(root)), if_missing_(if_missing) {}

  void put(const std::string& name, std::string_view bytes, std::stop_token stop) override {
    check_name(name);
    attempt(stop, [&] {
      const fs::path path = root_ / name;
      make_durable_folders(path.parent_path());
      make_folders(root_ / kDrafts);
      clear_abandoned_drafts();
      const fs::path draft = root_ / kDrafts / to_hex(random_bytes(16));
      const Fd file = Fd::open(draft, O_WRONLY | O_CREAT | O_EXCL);
      Undo remove_draft([&] { unlink(draft.c_str()); });
      write_all(file.get(), bytes);
      const std::string doing = "write " + name;
      check_errno(fsync(file.get()), doing);
      // A removal may have taken its folder away meanwhile.
      for (int tries = 1; std::rename(draft.c_str(), path.c_str()) < 0; ++tries) {
        const int reason = errno;
        if (reason != ENOENT || tries == kMostTries || !status_of(draft)) throw_errno(doing, reason);
        make_durable_folders(path.parent_path());
      }
      remove_draft.commit();
      sync_path(path.parent_path());
    });
  }

  std::optional<std::string> get(const std::string& name, std::optional<Range> range, std::stop_token stop) override {
    if (!find(name, stop)) return std::nullopt;
    std::optional<std::string> bytes;
    attempt(stop, [&] {
      try {
        bytes = read_range(Fd::open(root_ / name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK), range);
      } catch (const Error& error) {
        if (error.code() != "no_such_file") throw;
      }
    });
    return bytes;
  }

  std::optional<ObjectInfo> find(const std::string& name, std::stop_token stop) override {
    check_name(name);
    std::optional<struct stat> status;
    attempt(stop, [&] { status = status_of(root_ / name); });
    return status && S_ISREG(status->st_mode) ? std::optional(info_of(name, *status)) : std::nullopt;
  }

  void list(const std::string& prefix, const std::function<void(const ObjectInfo&)>& each,
            std::stop_token stop) override {
    check_prefix(prefix);
    for (std::vector folders{prefix.substr(0, prefix.rfind('/') + 1)}; !folders.empty();) {
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      std::vector<ObjectInfo> objects;
      attempt(stop, [&] {
        for (const std::string& entry : list_folder(root_ / folder)) {
          const std::string name = folder + entry;
          const auto status = name.starts_with(prefix) && is_name(name) ? status_of(root_ / name) : std::nullopt;
          if (status && S_ISDIR(status->st_mode)) folders.push_back(name + '/');
          if (status && S_ISREG(status->st_mode)) objects.push_back(info_of(name, *status));
        }
      });
      std::ranges::for_each(objects, std::cref(each));
    }
  }

  void remove(const std::string& name, std::stop_token stop) override {
    if (!find(name, stop)) return;
    attempt(stop, [&] {
      const fs::path path = root_ / name;
      const std::string doing = "remove " + name;
      if (unlink(path.c_str()) < 0 && errno != ENOENT) throw_errno(doing);
      // Each upload has a folder, which would else stay for ever. Those at the top are few, and always in use.
      if (std::ranges::count(name, '/') > 1) rmdir(path.parent_path().c_str());
      sync_nearest_folder(path.parent_path());
    });
  }

 private:
  void attempt(const std::stop_token& stop, const std::function<void()>& action) const {
    if (stop.stop_requested()) throw Error("cancelled", "the call to the store was cancelled");
    try {
      if (if_missing_ == IfMissing::kUnreachable && !status_of(root_)) throw Error("no_such_file", "it is not there");
      action();
    } catch (const Error& error) {
      if (error.code() == "too_large") throw;
      const bool is_full = error.code() == "no_space";
      throw Error(is_full ? "no_space" : "store_unreachable",
                  fmt::format("the store's folder {}: {}", root_.string(), error.cause()),
                  is_full ? "make room on its disk" : "check that its disk is mounted, and that root may write there");
    }
  }

  // Those of a process that was killed. A draft that is being written has a fresh time.
  void clear_abandoned_drafts() const {
    for (const std::string& name : list_folder(root_ / kDrafts)) {
      const fs::path draft = root_ / kDrafts / name;
      const auto status = status_of(draft);
      if (status && info_of(name, *status).modified + kAbandonedAfter < Clock::now()) unlink(draft.c_str());
    }
  }

  fs::path root_;
  IfMissing if_missing_;
};

}  // namespace

std::shared_ptr<ObjectStore> folder_store(const fs::path& path, IfMissing if_missing) {
  return std::make_shared<FolderStore>(path, if_missing);
}

}  // namespace space::store
