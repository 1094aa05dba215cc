#include "guest/daemon/operations.hpp"

#include <algorithm>
#include <type_traits>

#include "guest/daemon/tasks.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

using Reply = std::optional<std::string>;

constexpr Duration kConnectLimit = 10s;
constexpr Duration kThawLimit = 10s;

Duration wait_of(uint32_t wait_ms) { return Duration(std::min(wait_ms, kMaxLongWaitMs)); }

size_t output_limit(uint32_t credit) {
  if (credit <= kReplyCredit) throw Error("bad_request", "the call has no credit for output");
  return std::min<size_t>(credit - kReplyCredit, kChunkSize);
}

Answer begin_read(ProcessTable& processes, const Read& read, uint32_t credit) {
  return {[&processes, read, limit = output_limit(credit)](bool overdue) -> Reply {
            const Output output = processes.find(read.id).read(read, limit);
            if (!overdue && output.out.empty() && output.err.empty() && !output.exit) return std::nullopt;
            return encode(output);
          },
          &processes.find(read.id).changed(), wait_of(read.wait_ms)};
}

Answer begin_write(ProcessTable& processes, const Write& write) {
  Entry& entry = processes.find(write.id);
  entry.input().accept(write);
  return {[&processes, id = write.id](bool overdue) -> Reply {
            const InputState state = processes.find(id).input().state();
            if (!overdue && state.credit == 0 && !state.closed) return std::nullopt;
            return encode(state);
          },
          &entry.changed(), wait_of(write.wait_ms)};
}

Answer begin_connect(ProcessTable& processes, const Connect& request) {
  processes.connect(request);
  return {[&processes, request](bool overdue) -> Reply {
            const Connection& connection = processes.find_connection(request.id);
            if (connection.connected()) return encode(Done{});
            const bool refused = connection.refused();
            if (!refused && !overdue) return std::nullopt;
            processes.release(request.id);
            const std::string port = "port " + std::to_string(request.port) + " of the sandbox's loopback address";
            throw Error("port_closed", refused ? "nothing listens on " + port : port + " takes no more connections");
          },
          &processes.find_connection(request.id).changed(), kConnectLimit};
}

void check_reader(const Follow& follow) {
  if (!follow.reader.empty()) check_name(follow.reader, "a reader's name");
}

Answer begin_follow(ProcessTable& processes, const Follow& follow, size_t limit) {
  Command& command = processes.find_command(follow.id);
  command.attach(follow, wait_of(follow.wait_ms));
  return {[&processes, follow, limit = std::min<size_t>(limit, follow.max_bytes)](bool overdue) -> Reply {
            const std::optional<Page> page = processes.find_command(follow.id).page(follow, limit, overdue);
            return page ? Reply(encode(*page)) : std::nullopt;
          },
          &command.changed(), wait_of(follow.wait_ms)};
}

Answer begin_append(ProcessTable& processes, const Append& append) {
  check_name(append.key, "a key");
  Command& command = processes.find_command(append.id);
  command.append(append);
  const bool taken =
      !append.bytes.empty() && command.input_state(append.key).received >= append.offset + append.bytes.size();
  return {[&processes, id = append.id, key = append.key, taken](bool overdue) -> Reply {
            const InputState state = processes.find_command(id).input_state(key);
            if (!taken && !overdue && state.credit == 0 && !state.closed) return std::nullopt;
            return encode(state);
          },
          &command.changed(), wait_of(append.wait_ms)};
}

Answer begin_freeze(Freezer& freezer, const Freeze& request) {
  freezer.freeze(request);
  return {[&freezer, id = request.id](bool overdue) -> Reply {
            const FreezeState state{freezer.is_frozen(id)};
            return state.frozen || overdue ? Reply(encode(state)) : std::nullopt;
          },
          &freezer.changed(), wait_of(request.wait_ms)};
}

Answer begin_thaw(Freezer& freezer, const Thaw& request) {
  freezer.thaw(request.id);
  return {[&freezer, id = request.id](bool overdue) -> Reply {
            const std::optional<Thawed> thawed = freezer.outcome(id);
            return thawed || overdue ? Reply(encode(thawed.value_or(Thawed{}))) : std::nullopt;
          },
          &freezer.changed(), kThawLimit};
}

}  // namespace

template <typename Request, typename Handler>
void Operations::add_waiting(Handler handler) {
  names_.emplace_back(Request::kOperation);
  handlers_.emplace(Request::kOperation, [handler](const Call& call) {
    const std::optional<Request> request = decode<Request>(call.argument);
    if (!request) throw Error("bad_request", "the argument of " + call.operation + " is malformed");
    return handler(*request, call.credit);
  });
}

template <typename Request, typename Handler>
void Operations::add(Handler handler) {
  add_waiting<Request>([handler](const Request& request, uint32_t /*credit*/) {
    if constexpr (std::is_same_v<typename Request::Reply, Done>) {
      handler(request);
      return Answer{[](bool /*overdue*/) { return encode(Done{}); }};
    } else {
      // Made when it can be sent, since it may be large.
      return Answer{[handler, request](bool /*overdue*/) { return encode(handler(request)); }};
    }
  });
}

Operations::Operations() : names_(task_names()) {
  add_process_calls();
  add_command_calls();
  add_lifecycle_calls();
}

void Operations::add_process_calls() {
  add<Start>([this](const Start& start) { processes_.start(start); });
  add_waiting<Connect>([this](const Connect& call, uint32_t /*credit*/) { return begin_connect(processes_, call); });
  add_waiting<Read>([this](const Read& read, uint32_t credit) { return begin_read(processes_, read, credit); });
  add_waiting<Write>([this](const Write& write, uint32_t /*credit*/) { return begin_write(processes_, write); });
  add<Signal>([this](const Signal& signal) { processes_.find(signal.id).signal(signal.number); });
  add<Resize>([this](const Resize& resize) { processes_.find(resize.id).resize(resize.size); });
  add<Kill>([this](const Kill& kill) { processes_.find(kill.id).kill(); });
  add<Release>([this](const Release& release) { processes_.release(release.id); });
}

void Operations::add_command_calls() {
  add_waiting<Spawn>([this](const Spawn& spawn, uint32_t credit) {
    const size_t limit = output_limit(credit);
    check_reader(spawn.follow);
    processes_.spawn(spawn);
    Follow follow = spawn.follow;
    follow.id = spawn.start.id;
    return begin_follow(processes_, follow, limit);
  });
  add_waiting<Follow>([this](const Follow& follow, uint32_t credit) {
    check_reader(follow);
    return begin_follow(processes_, follow, output_limit(credit));
  });
  add<Detach>([this](const Detach& detach) { processes_.find_command(detach.id).detach(detach.reader); });
  add_waiting<Append>([this](const Append& append, uint32_t /*credit*/) { return begin_append(processes_, append); });
  add<SignalOnce>([this](const SignalOnce& signal) {
    check_name(signal.key, "a key");
    processes_.find_command(signal.id).signal_once(signal);
  });
  add<ListProcesses>([this](const ListProcesses& list) {
    return list.id.empty() ? processes_.list() : ProcessList{{processes_.find_command(list.id).info()}};
  });
  add<StartService>([this](const StartService& service) { processes_.start_service(service); });
}

void Operations::add_lifecycle_calls() {
  add<Ping>([](const Ping& /*ping*/) {});
  add<SetClock>(set_clock);
  add<TakeIdentity>([this](const TakeIdentity& request) { identity_.take(request); });
  add<Assign>([this](const Assign& assign) {
    set_clock(assign.clock);
    if (!assign.hostname.empty()) identity_.name_host(assign.hostname);
    processes_.set_sandbox_env(assign.env);
  });
  add<AskActivity>([this](const AskActivity& /*ask*/) { return processes_.activity(); });
  add_waiting<Freeze>([this](const Freeze& freeze, uint32_t /*credit*/) { return begin_freeze(freezer_, freeze); });
  add_waiting<Thaw>([this](const Thaw& thaw, uint32_t /*credit*/) { return begin_thaw(freezer_, thaw); });
}

Answer Operations::begin(const Call& call) const {
  const auto found = handlers_.find(call.operation);
  if (found == handlers_.end()) throw Error("unsupported", "the sandbox's daemon is too old for " + call.operation);
  return found->second(call);
}

}  // namespace space::guest
