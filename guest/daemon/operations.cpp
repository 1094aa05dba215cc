#include "guest/daemon/operations.hpp"

#include "guest/daemon/tasks.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

Answer begin_read(ProcessTable& processes, const Read& read, uint32_t credit) {
  if (credit <= kReplyCredit) throw Error("bad_request", "the read has no credit for output");
  const size_t limit = std::min<size_t>(credit - kReplyCredit, kChunkSize);
  return {[&processes, read, limit](bool overdue) -> std::optional<std::string> {
            const Output output = processes.find(read.id).read(read, limit);
            if (!overdue && output.out.empty() && output.err.empty() && !output.exit) return std::nullopt;
            return encode(output);
          },
          read.wait_ms};
}

Answer begin_write(ProcessTable& processes, const Write& write) {
  processes.find(write.id).input().accept(write);
  return {[&processes, id = write.id](bool overdue) -> std::optional<std::string> {
            const InputState state = processes.find(id).input().state();
            if (!overdue && state.credit == 0 && !state.closed) return std::nullopt;
            return encode(state);
          },
          write.wait_ms};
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
    handler(request);
    return Answer{[](bool /*overdue*/) { return encode(Done{}); }};
  });
}

Operations::Operations(const Identity& identity, ProcessTable& processes) : names_(task_names()) {
  add<Ping>([](const Ping& /*ping*/) {});
  add<SetClock>(set_clock);
  add<TakeIdentity>([&](const TakeIdentity& request) { identity.take(request); });
  add<Start>([&](const Start& start) { processes.start(start); });
  add_waiting<Read>([&](const Read& read, uint32_t credit) { return begin_read(processes, read, credit); });
  add_waiting<Write>([&](const Write& write, uint32_t /*credit*/) { return begin_write(processes, write); });
  add<Signal>([&](const Signal& signal) { processes.find(signal.id).signal(signal.number); });
  add<Resize>([&](const Resize& resize) { processes.find(resize.id).resize(resize.size); });
  add<Kill>([&](const Kill& kill) { processes.find(kill.id).kill(); });
  add<Release>([&](const Release& release) { processes.release(release.id); });
}

Answer Operations::begin(const Call& call) const {
  const auto found = handlers_.find(call.operation);
  if (found == handlers_.end()) throw Error("unsupported", "the sandbox's daemon is too old for " + call.operation);
  return found->second(call);
}

}  // namespace space::guest
