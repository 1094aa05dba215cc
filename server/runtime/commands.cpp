#include "server/runtime/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "server/runtime/daemon.hpp"
#include "server/runtime/paths.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::server {
namespace {

// Each idle stream costs one call this often, and its client hears as often that it is alive.
constexpr Duration kLongestWait = 20s;
constexpr Duration kDetachLimit = 5s;
// Every JSON reader holds a number up to here exactly.
constexpr uint64_t kLastOffset = (1ULL << 53U) - 1;

guest::Spawn spawn_of(const NewCommand& command) {
  if (!command.workdir.empty()) check_path(command.workdir);
  if (command.input.size() > guest::kChunkSize) {
    throw Error("too_large", fmt::format("the input is over {} bytes", guest::kChunkSize),
                "keep stdin open, and append to it");
  }
  guest::Start start{.id = command.id,
                     .argv = command.argv,
                     .user = command.user,
                     .workdir = command.workdir,
                     .terminal = command.terminal,
                     .timeout_ms = static_cast<uint64_t>(command.timeout.count()),
                     .lease_ms = 0};
  if (command.terminal) start.env.emplace_back("TERM=xterm-256color");
  for (const auto& [name, value] : command.env) start.env.push_back(fmt::format("{}={}", name, value));
  return {.start = std::move(start), .input = command.input, .last = !command.stdin_open, .tag = command.tag};
}

void collect(CommandResult& result, const OutputPage& page, size_t most_bytes) {
  result.omitted += page.missed;
  for (const guest::Piece& piece : page.pieces) {
    std::string& kept = piece.stream == guest::Piece::kStdout ? result.out : result.err;
    const size_t count = std::min(piece.bytes.size(), most_bytes - kept.size());
    kept.append(piece.bytes, 0, count);
    result.omitted += piece.bytes.size() - count;
  }
  result.exit = page.exit;
}

[[noreturn]] void throw_input_closed(uint64_t taken) {
  throw Error("input_closed", fmt::format("the command's stdin is closed, and took {} of these bytes", taken),
              "to write to a command, start it with `stdin: true`");
}

}  // namespace

CommandReader::CommandReader(wire::CallDaemon daemon, std::string command_id, uint64_t offset, std::stop_token stop)
    : daemon_(std::move(daemon)),
      follow_{.id = std::move(command_id), .offset = offset, .reader = to_hex(random_bytes(8))},
      stop_(std::move(stop)) {
  if (offset > kLastOffset) throw Error("bad_offset", "no command's output is that long");
}

OutputPage CommandReader::start(const NewCommand& command, Duration wait, bool gather) {
  prepare(wait, gather);
  guest::Spawn spawn = spawn_of(command);
  spawn.follow = follow_;
  return take(wire::ask(daemon_, spawn, one_call(stop_)));
}

OutputPage CommandReader::next(Duration wait, bool gather) {
  prepare(wait, gather);
  return take(wire::ask(daemon_, follow_, one_call(stop_)));
}

void CommandReader::detach() const {
  if (ended_) return;
  try {
    wire::ask(daemon_, guest::Detach{follow_.id, follow_.reader}, kDetachLimit);
  } catch (const Error&) {
    // Ignored: the daemon lets go of a silent reader by itself.
  }
}

void CommandReader::prepare(Duration wait, bool gather) {
  follow_.wait_ms = static_cast<uint32_t>(std::min(wait, kLongestWait).count());
  follow_.gather = gather;
}

OutputPage CommandReader::take(guest::Page page) {
  if (page.missed > kLastOffset) wire::throw_bad_guest("miscounted its output");
  std::erase_if(page.pieces, [](const guest::Piece& piece) { return piece.bytes.empty(); });
  const uint64_t start = follow_.offset + page.missed;
  uint64_t end = start;
  for (const guest::Piece& piece : page.pieces) {
    if (piece.stream != guest::Piece::kStdout && piece.stream != guest::Piece::kStderr) {
      wire::throw_bad_guest("sent output of an unknown stream");
    }
    end += piece.bytes.size();
  }
  if (end > kLastOffset) wire::throw_bad_guest("miscounted its output");
  follow_.offset = end;
  pid_ = page.pid;
  ended_ = page.exit.has_value();
  return {.missed = page.missed, .offset = start, .pieces = std::move(page.pieces), .exit = page.exit};
}

CommandResult run_command(const wire::CallDaemon& daemon, const NewCommand& command, Duration wait, size_t most_bytes,
                          const std::stop_token& stop) {
  CommandReader reader(daemon, command.id, 0, stop);
  const Undo detach([&] { reader.detach(); });
  const Deadline enough(wait);
  CommandResult result;
  collect(result, reader.start(command, wait, true), most_bytes);
  while (!result.exit && !enough.expired()) collect(result, reader.next(enough.remaining(), true), most_bytes);
  result.pid = reader.pid();
  result.offset = reader.offset();
  return result;
}

uint32_t start_command(const wire::CallDaemon& daemon, const NewCommand& command, const std::stop_token& stop) {
  guest::Spawn spawn = spawn_of(command);
  spawn.follow.max_bytes = 0;
  return wire::ask(daemon, spawn, one_call(stop)).pid;
}

std::vector<guest::ProcessInfo> list_commands(const wire::CallDaemon& daemon, const std::stop_token& stop) {
  return wire::ask(daemon, guest::ListProcesses{}, one_call(stop)).processes;
}

guest::ProcessInfo describe_command(const wire::CallDaemon& daemon, const std::string& id,
                                    const std::stop_token& stop) {
  guest::ProcessList list = wire::ask(daemon, guest::ListProcesses{id}, one_call(stop));
  if (list.processes.size() != 1 || list.processes[0].id != id) wire::throw_bad_guest("described another command");
  return std::move(list.processes[0]);
}

uint64_t append_input(const wire::CallDaemon& daemon, const std::string& id, const Input& input,
                      const std::stop_token& stop) {
  guest::Append append{.id = id, .key = input.key, .wait_ms = guest::kMaxWaitMs};
  guest::InputState state{.credit = guest::kChunkSize};
  uint64_t end = 0;  // of what has been read from the source
  std::vector<char> buffer(guest::kChunkSize);
  while (const size_t count = input.source(buffer)) {
    end += count;
    // After a repeat the daemon may have more than has been read so far.
    while (state.received < end) {
      if (state.closed) throw_input_closed(state.received);
      const size_t unsent = end - state.received;
      append.offset = state.received;
      append.bytes.assign(buffer.data() + (count - unsent), std::min<size_t>(unsent, state.credit));
      state = wire::ask(daemon, append, one_call(stop));
      if (state.received < append.offset) wire::throw_bad_guest("miscounted its input");
    }
  }
  // With no bytes too, so that an unknown id is an error.
  if (input.close || end == 0) {
    wire::ask(daemon, guest::Append{.id = id, .key = input.key, .offset = end, .last = input.close}, one_call(stop));
  }
  return end;
}

}  // namespace space::server
