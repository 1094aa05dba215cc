#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guest/protocol/messages.hpp"

// Processes that belong to no one caller. Their stdout and stderr are one row of bytes, of which the daemon keeps the
// latest in a window that reading does not free. Signal, Resize, Kill and Release work on them too.
namespace space::guest {

constexpr size_t kWindowSize = 1 << 20;
// Past this, the largest windows give up their oldest output.
constexpr size_t kAllWindowsSize = 8 << 20;
// A process that has exited is forgotten once no call has named it for this long, or to leave no more than this many
// as another starts.
constexpr uint32_t kKeepExitedMs = 15 * 60'000;
constexpr size_t kMaxExited = 256;
constexpr size_t kMaxReaders = 1024;  // of one process, at once
constexpr uint32_t kMaxHoldMs = 5 * 60'000;
// For the calls here and for Read, on a daemon that has these calls.
constexpr uint32_t kMaxLongWaitMs = 30'000;
// Beyond kMaxOpenCalls, for the calls that do not wait for output.
constexpr size_t kExtraShortCalls = 256;
// The longest id, tag, reader's name or key.
constexpr size_t kMaxNameLength = 128;

struct Piece {
  static constexpr uint8_t kStdout = 1;
  static constexpr uint8_t kStderr = 2;

  uint8_t stream = kStdout;
  std::string bytes;
  SPACE_FIELDS(stream, bytes)
};

// It starts at the offset that was asked for plus `missed`, and the next starts after its pieces.
struct Page {
  uint64_t missed = 0;  // bytes that had left the window
  std::vector<Piece> pieces;
  std::optional<Exit> exit;  // set once no output follows this, which is never for a service
  uint32_t pid = 0;
  uint8_t signal = 0;  // that ended it, if one did
  SPACE_FIELDS(missed, pieces, exit, pid, signal)
};

// Waits for output at an offset, or for the exit. Fails with "bad_offset" past the end of the output.
//
// A reader that gives its name is attached: the process waits rather than push the output from `offset` on out of the
// window. That lasts until `hold_ms` after the reply, or until a Detach.
struct Follow {
  static constexpr std::string_view kOperation = "follow";
  using Reply = Page;
  std::string id;
  uint64_t offset = 0;
  std::string reader;
  uint32_t wait_ms = 0;
  uint32_t hold_ms = 30'000;
  uint32_t max_bytes = kChunkSize;  // 0 only keeps a reader attached, while it is busy with its last page
  bool gather = false;              // wait on after the first output, for the exit or a full page
  SPACE_FIELDS(id, offset, reader, wait_ms, hold_ms, max_bytes, gather)
};

// The reader's Follow, if one waits, is answered.
struct Detach {
  static constexpr std::string_view kOperation = "detach";
  using Reply = Done;
  std::string id;
  std::string reader;
  SPACE_FIELDS(id, reader)
};

// Starts a command unless a process has that id, and then follows it. With no reader and no wait, it starts one in the
// background. A command that cannot run says why on its stderr, and exits with 126 or 127.
struct Spawn {
  static constexpr std::string_view kOperation = "spawn";
  using Reply = Page;
  Start start;        // it has no task, and no lease
  Follow follow;      // whose id is not used
  std::string input;  // the start of its stdin, up to kChunkSize
  bool last = false;  // nothing follows `input`
  std::string tag;    // the caller's own, for the list
  SPACE_FIELDS(start, follow, input, last, tag)
};

constexpr size_t kRememberedKeys = 128;

// As Write, but the offsets count the bytes of one key, which names one addition to stdin however many calls carry it.
// So a caller starts at 0, and goes on at `received`, which after a repeat may lie beyond the bytes of this call.
// The daemon remembers a process's latest keys.
struct Append {
  static constexpr std::string_view kOperation = "append";
  using Reply = InputState;
  std::string id;
  std::string key;
  uint64_t offset = 0;
  std::string bytes;
  bool last = false;  // closes stdin, once all these bytes are taken
  uint32_t wait_ms = 0;
  SPACE_FIELDS(id, key, offset, bytes, last, wait_ms)
};

// As Signal, but a repeat with the same key delivers nothing.
struct SignalOnce {
  static constexpr std::string_view kOperation = "signal_once";
  using Reply = Done;
  std::string id;
  std::string key;
  uint8_t number = 0;
  SPACE_FIELDS(id, key, number)
};

constexpr size_t kMaxListedArgv = 1024;

struct ProcessInfo {
  std::string id;
  uint32_t pid = 0;
  std::vector<std::string> argv;  // cut to kMaxListedArgv bytes
  std::string user;
  std::string workdir;
  std::string tag;
  bool terminal = false;
  uint64_t started_ms = 0;   // since 1970
  std::optional<Exit> exit;  // a service has one while it waits to start again
  uint8_t signal = 0;        // that ended it, if one did
  uint64_t ended_ms = 0;
  uint64_t output_start = 0;  // the window's offsets
  uint64_t output_end = 0;
  std::string service;  // its name, if it is one
  uint32_t restarts = 0;
  SPACE_FIELDS(id, pid, argv, user, workdir, tag, terminal, started_ms, exit, signal, ended_ms, output_start,
               output_end, service, restarts)
};

struct ProcessList {
  std::vector<ProcessInfo> processes;  // oldest first
  SPACE_FIELDS(processes)
};

// Those that Spawn and StartService have made.
struct ListProcesses {
  static constexpr std::string_view kOperation = "list";
  using Reply = ProcessList;
  std::string id;  // if set, that one alone, or "no_such_process"
  SPACE_FIELDS(id)
};

// A service's id is this and its name. No other process may have such an id.
constexpr std::string_view kServicePrefix = "service.";
constexpr size_t kMaxServices = 16;

// Starts a process that starts again whenever it ends, with the same id and window. Does nothing if it exists.
// So a Kill restarts it, and a Release does nothing.
struct StartService {
  static constexpr std::string_view kOperation = "service";
  using Reply = Done;
  std::string name;
  Start start;                       // its argv, user, workdir and env
  std::vector<std::string> own_env;  // over the variables of the last Assign, which are over those of `start`
  SPACE_FIELDS(name, start, own_env)
};

}  // namespace space::guest
