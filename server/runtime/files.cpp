#include "server/runtime/files.hpp"

#include <utility>
#include <vector>

#include "server/runtime/daemon.hpp"
#include "server/runtime/paths.hpp"

namespace space::server {
namespace {

using guest::FileRequest;

// For one operation, or the next bytes of one. Removing a large tree takes a while.
constexpr Duration kPatience = 5min;
// Small pieces of an upload are sent together, but are not kept so long that the daemon gives up on it.
constexpr Duration kLongestGathering = 5s;

}  // namespace

Download::Download(const wire::FileAccess& access, const FileRequest& request, std::stop_token stop)
    : stop_(std::move(stop)),
      task_(access, request, one_call(stop_)),
      info_(task_.info({kPatience, stop_})),
      range_(guest::range_of(request, info_.size)) {}

std::string Download::read() { return task_.read({kPatience, stop_}); }

Watch::Watch(const wire::FileAccess& access, const FileRequest& request, std::stop_token stop)
    : stop_(std::move(stop)), task_(access, request, one_call(stop_)) {
  const Deadline deadline(kPatience, stop_);
  while (early_.empty()) {
    auto first = task_.events(deadline);
    if (!first) wire::throw_bad_guest("ended a watch before it began");
    early_ = *std::move(first);
  }
  if (early_.front().type != guest::FileEvent::kReady) wire::throw_bad_guest("sent a change before a watch began");
}

std::optional<std::vector<guest::FileEvent>> Watch::events() {
  if (!early_.empty()) return std::exchange(early_, {});
  return task_.events(one_call(stop_));
}

Files::Files(wire::CallDaemon daemon, std::string user, std::stop_token stop)
    : access_{.call = std::move(daemon), .user = std::move(user)}, stop_(std::move(stop)) {}

Files Files::privileged() && {
  access_.privileged = true;
  return std::move(*this);
}

guest::FileInfo Files::stat(const std::string& path, bool follow_link) const {
  return wire::file_info(access_, {.action = FileRequest::kStat, .path = path, .follow = follow_link}, begin(path));
}

wire::FolderPage Files::list(const std::string& path, const std::string& after, uint32_t limit) const {
  return wire::list_files(access_, path, after, limit, begin(path));
}

std::unique_ptr<Download> Files::read(const std::string& path, const Part& part) const {
  begin(path);
  const FileRequest request{.action = FileRequest::kRead,
                            .path = path,
                            .offset = part.offset,
                            .length = part.length,
                            .from_end = part.from_end};
  return std::make_unique<Download>(access_, request, stop_);
}

guest::FileInfo Files::write(const std::string& path, const Upload& upload) const {
  wire::FileTask task(access_,
                      {.action = FileRequest::kWrite, .path = path, .mode = upload.mode, .replace = upload.replace},
                      begin(path));
  std::vector<char> buffer(guest::kChunkSize);
  for (bool ended = false; !ended;) {
    const Deadline gathering(kLongestGathering);
    size_t filled = 0;
    while (!ended && filled < buffer.size() && !gathering.expired()) {
      const size_t count = upload.source(std::span(buffer).subspan(filled));
      filled += count;
      ended = count == 0;
    }
    task.write({buffer.data(), filled}, {kPatience, stop_});
  }
  return task.finish({kPatience, stop_});
}

guest::FileInfo Files::make_folder(const std::string& path, std::optional<uint32_t> mode) const {
  return wire::file_info(access_, {.action = FileRequest::kMakeFolder, .path = path, .mode = mode}, begin(path));
}

guest::FileInfo Files::move(const std::string& from, const std::string& to, bool replace) const {
  check_path(to);
  return wire::file_info(access_, {.action = FileRequest::kMove, .path = from, .target = to, .replace = replace},
                         begin(from));
}

void Files::remove(const std::string& path, bool recursive) const {
  wire::remove_file(access_, path, recursive, begin(path));
}

std::unique_ptr<Watch> Files::watch(const std::string& path, bool recursive) const {
  begin(path);
  return std::make_unique<Watch>(
      access_, FileRequest{.action = FileRequest::kWatch, .path = path, .recursive = recursive}, stop_);
}

Deadline Files::begin(const std::string& path) const {
  check_path(path);
  wake(access_.call, stop_);
  return {kPatience, stop_};
}

}  // namespace space::server
