#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/exec.hpp"
#include "guest/protocol/files.hpp"

// The caller's end of guest/protocol/files.hpp.
//
// A failure has one of these codes: no_such_file, already_exists, permission_denied, not_a_folder, is_a_folder,
// not_a_file, not_empty, no_space, read_only, bad_path, file_changed, no_such_user, too_many_watches, busy, old_daemon,
// or else guest_failed or bad_guest. Names and paths that come back are a hostile guest's bytes.
namespace space::wire {

// Who an operation runs as, and where relative paths start. Empty for the sandbox's defaults.
struct FileAccess {
  CallDaemon call;
  std::string user;
  std::string workdir;
  bool privileged = false;  // as in a FileRequest
};

// One operation, which ends with this object. The daemon ends it too, once no call has named it for 5 minutes.
class FileTask {
 public:
  FileTask(const FileAccess& access, const guest::FileRequest& request, const Deadline& deadline);
  FileTask(const FileTask&) = delete;
  FileTask& operator=(const FileTask&) = delete;
  ~FileTask();

  // Waits for the next record. Nothing once the task has ended well.
  std::optional<guest::FileInfo> next_info(const Deadline& deadline);
  // As next_info(), for an action that must give one.
  guest::FileInfo info(const Deadline& deadline);

  // A read's bytes, after info(): in all, exactly those of guest::range_of(). Empty at their end.
  std::string read(const Deadline& deadline);

  // A write's content, and then its end. Until finish(), the file is as it was.
  void write(std::string_view bytes, const Deadline& deadline);
  guest::FileInfo finish(const Deadline& deadline);

  // A watch's events, of which the first is kReady. There may be none after some seconds. Nothing once it has ended.
  std::optional<std::vector<guest::FileEvent>> events(const Deadline& deadline);

 private:
  // Reads once. False if the task had ended already.
  bool pull(const Deadline& deadline);

  guest::FileRequest request_;
  GuestProcess process_;
  guest::RecordReader records_;
  std::string complaint_;
  std::optional<guest::Exit> exit_;
  uint64_t unread_ = 0;
};

// For a stat, a new folder or a move.
guest::FileInfo file_info(const FileAccess& access, const guest::FileRequest& request, const Deadline& deadline);
void remove_file(const FileAccess& access, const std::string& path, bool recursive, const Deadline& deadline);

struct FolderPage {
  std::vector<guest::FileInfo> entries;  // by the bytes of their names
  bool more = false;
};

// At most `limit` entries, which must be below guest::kMaxListedFiles, whose names come after `after`.
FolderPage list_files(const FileAccess& access, const std::string& path, const std::string& after, uint32_t limit,
                      const Deadline& deadline);

}  // namespace space::wire
