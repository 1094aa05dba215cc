#include "agent/wire/guest_files.hpp"

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::wire {
namespace {

using guest::FileEvent;
using guest::FileInfo;
using guest::FileRequest;

constexpr uint64_t kLeaseMs = 5 * 60'000;
constexpr Duration kReleaseLimit = 5s;
constexpr size_t kMaxComplaint = 16 << 10;
// So that a guest that lies cannot make a page of a list large.
constexpr size_t kMaxListBytes = 16 << 20;

// Callers act on codes, so a guest may not choose one such as "unreachable".
constexpr std::array<std::string_view, 13> kFileCodes{
    "no_such_file", "already_exists", "permission_denied", "not_a_folder", "is_a_folder",
    "not_a_file",   "not_empty",      "no_space",          "read_only",    "bad_path",
    "file_changed", "no_such_user",   "too_many_watches"};

[[noreturn]] void throw_file_failure(int exit_code, std::string_view complaint) {
  if (exit_code == guest::kExitCannotRun && complaint.find("daemon is too old") != std::string_view::npos) {
    throw Error("old_daemon", "the sandbox's daemon is too old for operations on files",
                "stop the sandbox and start it again, which boots the current daemon");
  }
  if (exit_code != guest::kExitFileFailure) throw_task_failure(exit_code, complaint);
  const auto failure = guest::decode<guest::Failure>(complaint);
  if (!failure) throw_bad_guest("sent a malformed failure");
  const bool known = std::ranges::find(kFileCodes, failure->code) != kFileCodes.end();
  throw Error(known ? failure->code : "guest_failed", printable(failure->cause));
}

template <typename Record>
std::optional<Record> take_record(guest::RecordReader& records) {
  const std::optional<std::string_view> bytes = records.next();
  if (!bytes && !records.broken()) return std::nullopt;
  std::optional<Record> record = bytes ? guest::decode<Record>(*bytes) : std::nullopt;
  if (!record) throw_bad_guest("sent a malformed record");
  return record;
}

std::string encode_for(const FileAccess& access, guest::FileRequest request) {
  request.privileged = access.privileged;
  return guest::encode(request);
}

}  // namespace

FileTask::FileTask(const FileAccess& access, const FileRequest& request, const Deadline& deadline)
    : request_(request),
      process_(access.call,
               {.task = std::string(guest::task::kFile),
                .argv = {encode_for(access, request)},
                .user = access.user,
                .workdir = access.workdir,
                .lease_ms = kLeaseMs},
               deadline) {}

FileTask::~FileTask() { process_.release(kReleaseLimit); }

std::optional<FileInfo> FileTask::next_info(const Deadline& deadline) {
  do {
    if (auto info = take_record<FileInfo>(records_)) return info;
  } while (pull(deadline));
  return std::nullopt;
}

FileInfo FileTask::info(const Deadline& deadline) {
  std::optional<FileInfo> info = next_info(deadline);
  if (!info) throw_bad_guest("did not describe a file");
  unread_ = guest::range_of(request_, info->size).length;
  return *std::move(info);
}

std::string FileTask::read(const Deadline& deadline) {
  while (unread_ > 0) {
    std::string bytes = records_.take_rest();
    if (bytes.size() > unread_) throw_bad_guest("sent more of a file than it announced");
    unread_ -= bytes.size();
    if (!bytes.empty()) return bytes;
    if (!pull(deadline)) throw_bad_guest("sent less of a file than it announced");
  }
  return {};
}

void FileTask::write(std::string_view bytes, const Deadline& deadline) {
  if (process_.write(bytes, deadline)) return;
  info(deadline);
  throw_bad_guest("finished a file before its end");
}

FileInfo FileTask::finish(const Deadline& deadline) {
  process_.end_input(deadline);
  return info(deadline);
}

std::optional<std::vector<FileEvent>> FileTask::events(const Deadline& deadline) {
  if (!pull(deadline)) return std::nullopt;
  std::vector<FileEvent> events;
  while (auto event = take_record<FileEvent>(records_)) events.push_back(*std::move(event));
  return events;
}

bool FileTask::pull(const Deadline& deadline) {
  if (exit_) {
    if (exit_->code != 0) throw_file_failure(exit_->code, complaint_);
    return false;
  }
  const guest::Output output = process_.read(deadline);
  records_.feed(output.out);
  complaint_ += std::string_view(output.err).substr(0, kMaxComplaint - complaint_.size());
  exit_ = output.exit;
  // So that a watch that never began does not look like one with nothing to say.
  if (exit_ && exit_->code != 0 && output.out.empty()) throw_file_failure(exit_->code, complaint_);
  return true;
}

FileInfo file_info(const FileAccess& access, const FileRequest& request, const Deadline& deadline) {
  return FileTask(access, request, deadline).info(deadline);
}

void remove_file(const FileAccess& access, const std::string& path, bool recursive, const Deadline& deadline) {
  FileTask task(access, {.action = FileRequest::kRemove, .path = path, .recursive = recursive}, deadline);
  if (task.next_info(deadline)) throw_bad_guest("described a file that it was to remove");
}

FolderPage list_files(const FileAccess& access, const std::string& path, const std::string& after, uint32_t limit,
                      const Deadline& deadline) {
  FileTask task(access, {.action = FileRequest::kList, .path = path, .after = after, .limit = limit + 1}, deadline);
  FolderPage page;
  size_t size = 0;
  while (std::optional<FileInfo> entry = task.next_info(deadline)) {
    page.more = page.entries.size() == limit || size > kMaxListBytes;
    if (page.more) break;
    size += guest::encode(*entry).size();
    page.entries.push_back(*std::move(entry));
  }
  return page;
}

}  // namespace space::wire
