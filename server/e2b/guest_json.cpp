#include "server/e2b/guest_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

#include "planner/audit/times.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::server::e2b {
namespace {

using guest::FileEvent;
using guest::FileInfo;
using guest::Piece;

// The end of the year 9999, after which Protobuf has no time.
constexpr int64_t kLatestMs = 253'402'300'799'000;

std::string permissions_of(const FileInfo& file) {
  std::string text = "-rwxrwxrwx";
  if (file.type == FileInfo::kFolder) text[0] = 'd';
  if (file.type == FileInfo::kLink) text[0] = 'L';
  for (size_t bit = 0; bit < 9; ++bit) {
    if ((file.mode & (1U << bit)) == 0) text[9 - bit] = '-';
  }
  return text;
}

// How many of the last bytes begin a character that they do not finish.
size_t unfinished_length(std::string_view bytes) {
  for (size_t count = 1; count <= std::min<size_t>(3, bytes.size()); ++count) {
    const auto ones = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(bytes[bytes.size() - count])));
    if (ones != 1) return ones > count && ones <= 4 ? count : 0;
  }
  return 0;
}

}  // namespace

Json entry_json(const FileInfo& file, uint8_t type) {
  Json entry = Json::object(
      {{"name", file.name},
       {"path", file.path},
       {"type", type == FileInfo::kFolder ? "FILE_TYPE_DIRECTORY" : "FILE_TYPE_FILE"},
       {"size", std::to_string(std::min<uint64_t>(file.size, INT64_MAX))},
       {"mode", file.mode & 0777},
       {"permissions", permissions_of(file)},
       {"owner", file.owner},
       {"group", file.group},
       {"modifiedTime", planner::format_time(std::clamp<int64_t>(file.modified_ms, 0, kLatestMs) * 1000)}});
  if (file.type == FileInfo::kLink) {
    entry.set("symlinkTarget",
              (std::filesystem::path(file.path).parent_path() / file.target).lexically_normal().string());
  }
  return entry;
}

std::optional<Json> file_event_json(const FileEvent& event) {
  const auto named = [&](const char* type) {
    return Json::object({{"name", event.path.empty() ? "." : event.path}, {"type", type}});
  };
  switch (event.type) {
    case FileEvent::kCreate:
      return named("EVENT_TYPE_CREATE");
    case FileEvent::kWrite:
      return named("EVENT_TYPE_WRITE");
    case FileEvent::kRemove:
      return named("EVENT_TYPE_REMOVE");
    case FileEvent::kRename:
      return named("EVENT_TYPE_RENAME");
    case FileEvent::kChange:
      return named("EVENT_TYPE_CHMOD");
    case FileEvent::kOverflow:
      throw Error("too_many_watches", "changes came faster than they were read, and some were lost",
                  "list the folder to see how it stands");
    default:
      return std::nullopt;
  }
}

std::vector<Json> OutputEvents::of(const OutputPage& page) {
  std::vector<Json> events;
  const auto flush = [&](uint8_t stream, size_t kept) {
    std::string& held = held_.at(stream - Piece::kStdout);
    if (held.size() > kept) events.push_back(event_of(stream, std::string_view(held).substr(0, held.size() - kept)));
    held.erase(0, held.size() - kept);
  };
  if (page.missed > 0) {
    events.push_back(event_of(Piece::kStderr, fmt::format("{}{} bytes of output were not read in time, and are lost\n",
                                                          guest::kComplaintPrefix, page.missed)));
    held_ = {};
  }
  for (const Piece& piece : page.pieces) {
    flush(piece.stream, unfinished_length(held_.at(piece.stream - Piece::kStdout) += piece.bytes));
  }
  if (page.exit) {
    flush(Piece::kStdout, 0);
    flush(Piece::kStderr, 0);
  }
  return events;
}

Json OutputEvents::event_of(uint8_t stream, std::string_view bytes) const {
  const char* name = stream == Piece::kStdout ? "stdout" : "stderr";
  return Json::object({{"data", Json::object({{terminal_ ? "pty" : name, crypto::to_base64(bytes)}})}});
}

Json end_event(const guest::Exit& exit, uint8_t signal) {
  const char* cause = signal == 0 ? nullptr : sigdescr_np(signal);
  const std::string status = cause != nullptr ? "signal: " + to_lower(cause) : fmt::format("exit status {}", exit.code);
  Json end =
      Json::object({{"exitCode", cause != nullptr ? -1 : exit.code}, {"exited", cause == nullptr}, {"status", status}});
  if (exit.code != 0) end.set("error", status);
  return Json::object({{"end", end}});
}

}  // namespace space::server::e2b
