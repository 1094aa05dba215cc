#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/wire/exec.hpp"
#include "guest/protocol/commands.hpp"

// Commands that belong to a sandbox's daemon, and so outlive their caller, the server and the agent. `daemon` is from
// reach_daemon(). All that comes back is a hostile guest's word. An unknown id throws "no_such_process".
namespace space::server {

struct NewCommand {
  std::string id;  // a repeat with the same one starts nothing
  std::vector<std::string> argv;
  wire::Environment env;
  std::string user;  // these two: empty for the sandbox's defaults
  std::string workdir;
  Duration timeout{0};  // 0 for none
  std::optional<guest::TerminalSize> terminal;
  std::string input;        // the start of its stdin
  bool stdin_open = false;  // more may follow `input`
  std::string tag;
};

// Stdout and stderr are one row of bytes, in the order in which the daemon got them, and offsets count that row.
struct OutputPage {
  uint64_t missed = 0;  // just before `offset`: they had left the window
  uint64_t offset = 0;
  std::vector<guest::Piece> pieces;  // none is empty
  std::optional<guest::Exit> exit;   // set once no output follows
};

// One reader of a command's output, for one thread. While it keeps reading, the command waits for it rather than let
// it miss a byte. It holds one page.
class CommandReader {
 public:
  CommandReader(wire::CallDaemon daemon, std::string command_id, uint64_t offset, std::stop_token stop);

  // Starts the command, with this reader attached. `wait` and `gather` are as below.
  OutputPage start(const NewCommand& command, Duration wait = 0s, bool gather = false);
  // Waits for output, or with `gather` for the exit or a full page, and gives up after `wait` or some 20 seconds.
  // Throws "bad_offset" for an offset that the command has not reached.
  OutputPage next(Duration wait = Duration::max(), bool gather = false);
  // Lets the command run on at once. Without this it waits for half a minute, in case the reader comes back.
  void detach() const;

  uint64_t offset() const { return follow_.offset; }
  uint32_t pid() const { return pid_; }

 private:
  void prepare(Duration wait, bool gather);
  OutputPage take(guest::Page page);

  wire::CallDaemon daemon_;
  guest::Follow follow_;
  std::stop_token stop_;
  uint32_t pid_ = 0;
  bool ended_ = false;
};

struct CommandResult {
  uint32_t pid = 0;
  std::optional<guest::Exit> exit;  // nothing if it still runs
  std::string out;                  // these two are their first bytes
  std::string err;
  uint64_t omitted = 0;  // bytes before `offset` that are in neither
  uint64_t offset = 0;
};

// Starts it, and collects up to `most_bytes` of each stream until it exits or `wait` has passed.
CommandResult run_command(const wire::CallDaemon& daemon, const NewCommand& command, Duration wait, size_t most_bytes,
                          const std::stop_token& stop);
// Starts it with no reader, and returns its pid.
uint32_t start_command(const wire::CallDaemon& daemon, const NewCommand& command, const std::stop_token& stop);

// Oldest first, with the template's services.
std::vector<guest::ProcessInfo> list_commands(const wire::CallDaemon& daemon, const std::stop_token& stop);
guest::ProcessInfo describe_command(const wire::CallDaemon& daemon, const std::string& id, const std::stop_token& stop);

struct Input {
  std::string key;                                // a repeat with the same one adds only what did not arrive before
  std::function<size_t(std::span<char>)> source;  // 0 at the end
  bool close = false;
};

// Waits while the command reads nothing, and returns the number of bytes. Throws "input_closed".
uint64_t append_input(const wire::CallDaemon& daemon, const std::string& id, const Input& input,
                      const std::stop_token& stop);

}  // namespace space::server
