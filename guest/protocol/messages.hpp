#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guest/protocol/encoding.hpp"

// What the agent and the daemon say to each other. Old daemons live on inside snapshots, so: add a field only at the
// end of a message, and only if a daemon may ignore it; anything else is a new operation or task, which a daemon lists
// in its hello. Every call is safe to repeat, since a caller cannot know whether it arrived before a break.
namespace space::guest {

// Changes only with the frames, the hello or the call. An agent must go on speaking every earlier version.
constexpr uint32_t kProtocolVersion = 1;

// The most output that one read returns, and the most input that one write carries.
constexpr size_t kChunkSize = 256 << 10;
// The credit for a reply, beyond any output in it.
constexpr uint32_t kReplyCredit = 16 << 10;
constexpr uint32_t kMaxWaitMs = 10'000;
constexpr size_t kMaxOpenCalls = 1024;

// Starts each line that the daemon itself writes on a process's stderr.
constexpr std::string_view kComplaintPrefix = "space: ";

constexpr int kExitTimedOut = 124;
constexpr int kExitCannotRun = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitSignalBase = 128;

// Follows the marker. The daemon returns the agent's nonce, which tells its answer from one to an earlier connection.
struct Hello {
  uint32_t version = kProtocolVersion;
  std::string nonce;
  std::vector<std::string> operations;  // the daemon's, and its tasks
  SPACE_FIELDS(version, nonce, operations)
};

// Opens a stream, which one reply or failure closes.
struct Call {
  std::string operation;
  uint32_t credit = 0;  // the most bytes that the answer may hold
  std::string argument;
  SPACE_FIELDS(operation, credit, argument)
};

struct Failure {
  std::string code;
  std::string cause;
  SPACE_FIELDS(code, cause)
};

struct Done {};

struct Ping {
  static constexpr std::string_view kOperation = "ping";
  using Reply = Done;
};

struct SetClock {
  static constexpr std::string_view kOperation = "clock";
  using Reply = Done;
  uint64_t unix_nanoseconds = 0;
  SPACE_FIELDS(unix_nanoseconds)
};

struct TakeIdentity {
  static constexpr std::string_view kOperation = "identity";
  using Reply = Done;
  std::string entropy;
  SetClock clock;
  std::string hostname;
  std::string machine_id;
  SPACE_FIELDS(entropy, clock, hostname, machine_id)
};

struct TerminalSize {
  uint16_t rows = 24;
  uint16_t columns = 80;
  SPACE_FIELDS(rows, columns)
  bool operator==(const TerminalSize&) const = default;
};

// Work that the daemon's own code does in a process, so that it needs nothing of the disk and its loop never waits.
namespace task {
constexpr std::string_view kSync = "task.sync";
constexpr std::string_view kHalt = "task.halt";
constexpr std::string_view kGrowDisk = "task.grow_disk";
constexpr std::string_view kWriteFile = "task.write_file";  // PATH MODE, with the content on stdin
constexpr std::string_view kPack = "task.pack";             // PATH, with the tree on stdout
constexpr std::string_view kUnpack = "task.unpack";         // TARGET NAME, with the tree on stdin
}  // namespace task

// Does nothing if a process has that id.
struct Start {
  static constexpr std::string_view kOperation = "start";
  using Reply = Done;
  std::string id;
  std::string task;  // if set, `argv` holds its arguments
  std::vector<std::string> argv;
  std::string user;              // a name or a number, with an optional ":group"; empty for root
  std::string workdir;           // empty for the user's home
  std::vector<std::string> env;  // NAME=VALUE; of two with one name, the later stays
  std::optional<TerminalSize> terminal;
  uint64_t timeout_ms = 0;          // 0 for none
  uint64_t lease_ms = 15 * 60'000;  // it is released once no call has named it for this long; 0 for never
  SPACE_FIELDS(id, task, argv, user, workdir, env, terminal, timeout_ms, lease_ms)
};

struct Exit {
  uint8_t code = 0;  // as a shell gives it
  bool timed_out = false;
  SPACE_FIELDS(code, timed_out)
};

struct Output {
  std::string out;
  std::string err;
  std::optional<Exit> exit;  // set once no output follows this
  SPACE_FIELDS(out, err, exit)
};

// Frees the output before the offsets, and waits for some after them. A process whose buffer is full waits.
struct Read {
  static constexpr std::string_view kOperation = "read";
  using Reply = Output;
  std::string id;
  uint64_t out_offset = 0;
  uint64_t err_offset = 0;
  uint32_t wait_ms = 0;
  SPACE_FIELDS(id, out_offset, err_offset, wait_ms)
};

struct InputState {
  uint64_t received = 0;  // the offset of the next byte
  uint32_t credit = 0;    // how much to send next
  bool closed = false;    // the process takes no more
  SPACE_FIELDS(received, credit, closed)
};

// Takes those of the bytes that are new and that fit, and waits until there is credit for more.
struct Write {
  static constexpr std::string_view kOperation = "write";
  using Reply = InputState;
  std::string id;
  uint64_t offset = 0;
  std::string bytes;
  bool last = false;
  uint32_t wait_ms = 0;
  SPACE_FIELDS(id, offset, bytes, last, wait_ms)
};

// Signals the process's group, as a terminal would. 0 only renews the lease. A repeat may deliver it twice.
struct Signal {
  static constexpr std::string_view kOperation = "signal";
  using Reply = Done;
  std::string id;
  uint8_t number = 0;
  SPACE_FIELDS(id, number)
};

struct Resize {
  static constexpr std::string_view kOperation = "resize";
  using Reply = Done;
  std::string id;
  TerminalSize size;
  SPACE_FIELDS(id, size)
};

// Ends the process and all that it has started.
struct Kill {
  static constexpr std::string_view kOperation = "kill";
  using Reply = Done;
  std::string id;
  SPACE_FIELDS(id)
};

// Forgets the process, after a kill if it still runs. What an ended one has left in the background runs on.
struct Release {
  static constexpr std::string_view kOperation = "release";
  using Reply = Done;
  std::string id;
  SPACE_FIELDS(id)
};

}  // namespace space::guest
