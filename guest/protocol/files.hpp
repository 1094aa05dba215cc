#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "guest/protocol/messages.hpp"

// Operations on a guest's files. Each is a task, which runs as the user and in the working folder of its Start.
// Paths and names are bytes, and need not be UTF-8.
namespace space::guest {

namespace task {
// Its one argument is an encoded FileRequest. Its stdout is a row of records, each after its length. If it exits with
// kExitFileFailure, its stderr is an encoded Failure.
constexpr std::string_view kFile = "task.file";
}  // namespace task

constexpr int kExitFileFailure = 3;
constexpr size_t kMaxFileTasks = 64;  // at once, with the watches
constexpr size_t kMaxFileRecord = 32 << 10;
constexpr uint32_t kMaxListedFiles = 10'000;
constexpr uint64_t kToTheEnd = UINT64_MAX;

struct FileRequest {
  // Each of the first five gives a FileInfo, of what it has read or made.
  static constexpr uint8_t kStat = 's';
  static constexpr uint8_t kRead = 'r';   // the bytes of the range come after the record, bare
  static constexpr uint8_t kWrite = 'w';  // the content is on stdin
  static constexpr uint8_t kMakeFolder = 'f';
  static constexpr uint8_t kMove = 'm';
  static constexpr uint8_t kRemove = 'x';
  static constexpr uint8_t kList = 'l';   // a FileInfo for each entry, by name
  static constexpr uint8_t kWatch = 'n';  // a FileEvent for each change, after one of kReady

  uint8_t action = 0;
  std::string path;
  std::string target;            // move
  std::optional<uint32_t> mode;  // write, make_folder
  bool recursive = false;        // remove, watch
  bool replace = true;           // write, move: if not, what is there already is an error
  bool follow = false;           // stat: of what a link leads to
  uint64_t offset = 0;           // read
  uint64_t length = kToTheEnd;   // read
  bool from_end = false;         // read: the last `length` bytes
  std::string after;             // list: only later names
  uint32_t limit = 0;            // list
  bool privileged = false;       // it has root's rights, and what it makes is still the user's
  SPACE_FIELDS(action, path, target, mode, recursive, replace, follow, offset, length, from_end, after, limit,
               privileged)
};

struct FileInfo {
  static constexpr uint8_t kFile = 'f';
  static constexpr uint8_t kFolder = 'd';
  static constexpr uint8_t kLink = 'l';
  static constexpr uint8_t kOther = 'o';

  std::string name;
  std::string path;  // absolute
  uint8_t type = kOther;
  uint64_t size = 0;
  uint32_t mode = 0;  // the permission bits, with setuid, setgid and sticky
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::string owner;  // the number, if it has no name
  std::string group;
  int64_t modified_ms = 0;  // since 1970
  std::string target;       // a link's
  SPACE_FIELDS(name, path, type, size, mode, uid, gid, owner, group, modified_ms, target)
};

struct FileEvent {
  static constexpr uint8_t kReady = '.';
  static constexpr uint8_t kCreate = 'c';  // also the new name of what was moved
  static constexpr uint8_t kWrite = 'w';
  static constexpr uint8_t kRemove = 'x';
  static constexpr uint8_t kRename = 'm';    // the old name of what was moved
  static constexpr uint8_t kChange = 'a';    // of its mode, owner or times
  static constexpr uint8_t kOverflow = '!';  // some events were lost

  uint8_t type = kReady;
  std::string path;  // from the watched folder. Empty for the watched thing itself, whose removal ends the watch
  bool folder = false;
  SPACE_FIELDS(type, path, folder)
};

struct FileRange {
  uint64_t offset = 0;
  uint64_t length = 0;
};

// The part of a file of `size` bytes that a read gives.
FileRange range_of(const FileRequest& request, uint64_t size);

// Takes a task's stdout, which may be any bytes at all.
class RecordReader {
 public:
  void feed(std::string_view bytes);
  // Valid until the next call. Nothing until a whole one has come, or once `broken`.
  std::optional<std::string_view> next();
  // What was fed after the last record.
  std::string take_rest();
  // A record was longer than kMaxFileRecord.
  bool broken() const { return broken_; }

 private:
  std::string bytes_;
  size_t taken_ = 0;
  bool broken_ = false;
};

}  // namespace space::guest
