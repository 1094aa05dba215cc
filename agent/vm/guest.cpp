#include "agent/vm/guest.hpp"

#include <algorithm>

#include "agent/vm/channel.hpp"
#include "agent/wire/exec.hpp"
#include "guest/protocol/commands.hpp"
#include "guest/protocol/lifecycle.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr size_t kEntropySize = 32;
constexpr size_t kMaxComplaint = 4096;
// For the release of a process, which must happen even when its caller's own deadline has passed.
constexpr Duration kReleaseLimit = 5s;
constexpr Duration kCallOffLimit = 1s;
constexpr uint32_t kShortestFreezeWaitMs = 20;

guest::SetClock clock_now() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return {static_cast<uint64_t>(now.count())};
}

template <typename Request>
guest::Call call_for(const Request& request) {
  return {std::string(Request::kOperation), guest::kReplyCredit, guest::encode(request)};
}

uint32_t credit_for(std::string_view operation) {
  if (operation == guest::ListProcesses::kOperation) return guest::kMaxMessage;
  const bool gives_output = operation == guest::Read::kOperation || operation == guest::Follow::kOperation ||
                            operation == guest::Spawn::kOperation;
  return guest::kReplyCredit + (gives_output ? guest::kChunkSize : 0);
}

template <typename Request>
typename Request::Reply ask(Guest& guest, const Request& request, const Deadline& deadline) {
  return wire::ask(std::bind_front(&Guest::call, &guest), request, deadline);
}

// Runs a process to its end. `read_input` may be empty; if not, the process must write little before its input ends.
int run_process(Guest& guest, guest::Start start, const std::function<size_t(std::span<char>)>& read_input,
                const std::function<void(std::string_view)>& on_output, const Deadline& deadline) {
  wire::GuestProcess process(std::bind_front(&Guest::call, &guest), std::move(start), deadline);
  const Undo release([&] { process.release(kReleaseLimit); });
  if (read_input) {
    std::vector<char> buffer(guest::kChunkSize);
    while (const size_t count = read_input(buffer)) {
      if (!process.write({buffer.data(), count}, deadline)) break;
    }
  }
  process.end_input(deadline);
  while (true) {
    const guest::Output output = process.read(deadline);
    if (!output.out.empty()) on_output(output.out);
    if (!output.err.empty()) on_output(output.err);
    if (output.exit) return output.exit->code;
  }
}

void feed_task(Guest& guest, std::string_view task, std::vector<std::string> arguments,
               const std::function<size_t(std::span<char>)>& read_input, const Deadline& deadline) {
  std::string complaint;
  const int code = run_process(
      guest, {.task = std::string(task), .argv = std::move(arguments)}, read_input,
      [&](std::string_view bytes) { complaint += bytes.substr(0, kMaxComplaint - complaint.size()); }, deadline);
  if (code != 0) wire::throw_task_failure(code, complaint);
}

}  // namespace

struct Guest::State {
  explicit State(std::function<Fd()> dial) : channel(std::move(dial)) {}
  Channel channel;
};

Guest::Guest(std::function<Fd()> dial) : state_(std::make_unique<State>(std::move(dial))) {}

Guest::~Guest() = default;

void Guest::ping(const Deadline& deadline) {
  state_->channel.call([] { return call_for(guest::Ping{}); }, deadline);
}

// These three read the clock only once the daemon is listening, which may be seconds after the call.
void Guest::take_identity(const GuestIdentity& identity, const Deadline& deadline) {
  state_->channel.call(
      [&] {
        return call_for(
            guest::TakeIdentity{random_bytes(kEntropySize), clock_now(), identity.hostname, identity.machine_id});
      },
      deadline);
}

void Guest::assign(const std::string& hostname, const wire::Environment& env, const Deadline& deadline) {
  guest::Assign assign{.hostname = hostname};
  for (const auto& [name, value] : env) assign.env.emplace_back(name).append("=").append(value);
  state_->channel.call(
      [&] {
        assign.clock = clock_now();
        return call_for(assign);
      },
      deadline);
}

void Guest::set_clock(const Deadline& deadline) {
  state_->channel.call([] { return call_for(clock_now()); }, deadline);
}

void Guest::grow_disk(const Deadline& deadline) { run_task(guest::task::kGrowDisk, {}, {}, deadline); }

void Guest::sync(const Deadline& deadline) { run_task(guest::task::kSync, {}, {}, deadline); }

std::string Guest::freeze(Duration limit, const Deadline& deadline) {
  guest::Freeze freeze{.id = to_hex(random_bytes(16)),
                       .limit_ms = static_cast<uint32_t>(std::min(limit, Duration(guest::kMaxFreezeMs)).count())};
  Undo call_off([&] { thaw(freeze.id, kCallOffLimit); });
  do {
    // Short of the deadline, since a call that outlasts it costs all the others their connection.
    freeze.wait_ms = static_cast<uint32_t>(std::min(deadline.remaining() / 2, Duration(guest::kMaxWaitMs)).count());
    if (freeze.wait_ms < kShortestFreezeWaitMs) throw Error("timeout", "timed out freezing the sandbox's disk");
  } while (!ask(*this, freeze, deadline).frozen);
  call_off.commit();
  return freeze.id;
}

ThawReport Guest::thaw(const std::string& freeze_id, const Deadline& deadline) {
  const guest::Thawed thawed = ask(*this, guest::Thaw{freeze_id}, deadline);
  return {thawed.held, std::chrono::microseconds(std::min<uint64_t>(thawed.stopped_us, UINT32_MAX))};
}

GuestActivity Guest::activity(const Deadline& deadline) {
  const guest::Activity activity = ask(*this, guest::AskActivity{}, deadline);
  return {activity.commands, activity.connections, activity.transfers};
}

std::string Guest::work_mark(const Deadline& deadline) {
  const guest::Activity activity = ask(*this, guest::AskActivity{}, deadline);
  return std::to_string(activity.changes) + "." + std::to_string(activity.work_us);
}

void Guest::halt(const Deadline& deadline) { run_task(guest::task::kHalt, {}, {}, deadline); }

int Guest::run(const std::vector<std::string>& argv, const wire::CommandDefaults& defaults,
               const std::function<void(std::string_view)>& on_output, const Deadline& deadline) {
  guest::Start start{.argv = argv};
  wire::apply_defaults(start, defaults);
  return run_process(*this, std::move(start), nullptr, on_output, deadline);
}

void Guest::write_file(const std::string& path, uint32_t mode, const std::function<size_t(std::span<char>)>& read,
                       const Deadline& deadline) {
  feed_task(*this, guest::task::kWriteFile, {path, std::to_string(mode)}, read, deadline);
}

void Guest::run_task(std::string_view task, std::vector<std::string> arguments, std::string_view input,
                     const Deadline& deadline) {
  const auto read = [&](std::span<char> buffer) {
    const size_t count = input.copy(buffer.data(), buffer.size());
    input.remove_prefix(count);
    return count;
  };
  feed_task(*this, task, std::move(arguments), read, deadline);
}

std::string Guest::call(std::string_view operation, const std::string& argument, const Deadline& deadline) {
  const uint32_t credit = credit_for(operation);
  return state_->channel.call([&] { return guest::Call{std::string(operation), credit, argument}; }, deadline);
}

void Guest::disconnect() { state_->channel.disconnect(); }

}  // namespace space::agent
