#include "agent/wire/exec.hpp"

#include <fmt/core.h>

#include "guest/protocol/connections.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::wire {
namespace {

// A call that was given up may have arrived. What it began would count against the guest's limits until its lease
// ended.
Undo release_if_stopped(const GuestProcess& process, const Deadline& deadline) {
  return Undo([&] {
    if (deadline.stop().stop_requested()) process.release(1s);
  });
}

}  // namespace

void throw_bad_guest(std::string_view what) {
  throw Error("bad_guest", fmt::format("the sandbox's daemon {}", what),
              "something in the sandbox may have taken its place: stop or replace the sandbox");
}

void throw_oversized_command() {
  throw Error("too_large", "the command and its environment are larger than 1MiB",
              "pass the data on stdin or in a file");
}

void throw_task_failure(int exit_code, std::string_view stderr_text) {
  std::string_view cause = last_lines(stderr_text, 1);
  if (cause.starts_with(guest::kComplaintPrefix)) cause.remove_prefix(guest::kComplaintPrefix.size());
  if (cause.empty()) throw Error("guest_failed", fmt::format("the sandbox's task ended with code {}", exit_code));
  throw Error("guest_failed", "in the sandbox: " + printable(cause));
}

void apply_defaults(guest::Start& start, const CommandDefaults& defaults) {
  if (start.user.empty()) start.user = defaults.user.empty() ? "0" : defaults.user;
  start.workdir = start.workdir.empty() ? std::filesystem::path(defaults.workdir)
                                        : std::filesystem::path(defaults.workdir) / start.workdir;
  std::vector<std::string> env;
  env.reserve(defaults.env.size() + start.env.size());
  for (const auto& [name, value] : defaults.env) env.push_back(fmt::format("{}={}", name, value));
  env.insert(env.end(), start.env.begin(), start.env.end());
  start.env = std::move(env);
}

GuestProcess::GuestProcess(CallDaemon call, guest::Start start, const Deadline& deadline)
    : call_(std::move(call)), id_(to_hex(random_bytes(16))) {
  start.id = id_;
  Undo unstarted = release_if_stopped(*this, deadline);
  ask(call_, start, deadline);
  unstarted.commit();
}

GuestProcess::GuestProcess(CallDaemon call, uint16_t port, const Deadline& deadline)
    : call_(std::move(call)), id_(to_hex(random_bytes(16))) {
  Undo unstarted = release_if_stopped(*this, deadline);
  ask(call_, guest::Connect{.id = id_, .port = port}, deadline);
  unstarted.commit();
}

guest::Output GuestProcess::read(const Deadline& deadline) {
  guest::Output output = ask(call_, guest::Read{id_, out_offset_, err_offset_, guest::kMaxWaitMs}, deadline);
  out_offset_ += output.out.size();
  err_offset_ += output.err.size();
  return output;
}

bool GuestProcess::write(std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty() && !input_.closed) {
    const std::string_view piece = bytes.substr(0, std::min<size_t>(input_.credit, guest::kChunkSize));
    const guest::Write request{
        .id = id_, .offset = input_.received, .bytes = std::string(piece), .wait_ms = guest::kMaxWaitMs};
    input_ = ask(call_, request, deadline);
    if (input_.received < request.offset || input_.received - request.offset > piece.size()) {
      throw_bad_guest("miscounted its input");
    }
    bytes.remove_prefix(input_.received - request.offset);
  }
  return !input_.closed;
}

void GuestProcess::end_input(const Deadline& deadline) {
  ask(call_, guest::Write{.id = id_, .offset = input_.received, .last = true}, deadline);
}

void GuestProcess::signal(int number, const Deadline& deadline) const {
  ask(call_, guest::Signal{id_, static_cast<uint8_t>(number)}, deadline);
}

void GuestProcess::resize(guest::TerminalSize size, const Deadline& deadline) const {
  ask(call_, guest::Resize{id_, size}, deadline);
}

void GuestProcess::kill(const Deadline& deadline) const { ask(call_, guest::Kill{id_}, deadline); }

void GuestProcess::release(const Deadline& deadline) const {
  try {
    ask(call_, guest::Release{id_}, deadline);
  } catch (const Error&) {
    // Ignored: the caller has its result, or a better error than this.
  }
}

}  // namespace space::wire
