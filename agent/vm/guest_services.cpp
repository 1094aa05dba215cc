#include "agent/vm/guest_services.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/exec.hpp"
#include "guest/protocol/commands.hpp"
#include "guest/protocol/connections.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr Duration kDefaultTimeout = 60s;
constexpr Duration kBetweenProbes = 100ms;
// One that hangs must not use up the time of those after it.
constexpr Duration kLongestProbe = 30s;
// For a call that the daemon answers at once.
constexpr Duration kCallLimit = 60s;
// A service with no probe counts as ready once it has run for this long.
constexpr Duration kSteady = 1s;
constexpr size_t kShownBytes = 4096;
constexpr size_t kShownLines = 20;
constexpr std::string_view kStatusLineStart = "HTTP/1.1 200";

guest::Start start_of(const std::string& command, const wire::Service& service, const wire::CommandDefaults& defaults) {
  guest::Start start{
      .argv = {"/bin/sh", "-c", command}, .user = service.defaults.user, .workdir = service.defaults.workdir};
  wire::apply_defaults(start, defaults);
  return start;
}

std::vector<std::string> own_env(const wire::Service& service) {
  guest::Start start;
  wire::apply_defaults(start, {.env = service.defaults.env});
  return start.env;
}

// The wait for one service. Each probe returns why it failed, or nothing.
class Readiness {
 public:
  Readiness(Guest& guest, const std::string& name, const wire::Service& service, const wire::CommandDefaults& defaults,
            std::stop_token stop)
      : call_(std::bind_front(&Guest::call, &guest)),
        name_(name),
        id_(std::string(guest::kServicePrefix) + name),
        service_(&service),
        defaults_(&defaults),
        stop_(std::move(stop)) {}

  void await() {
    const Duration timeout =
        service_->ready_timeout > 0 ? Duration(std::chrono::seconds(service_->ready_timeout)) : kDefaultTimeout;
    const Deadline deadline(timeout, stop_);
    while (true) {
      std::optional<std::string> reason = probe(std::clamp(deadline.remaining(), kSteady, kLongestProbe));
      const guest::ProcessInfo info = describe();
      if (info.exit) last_exit_ = info.exit->code;
      if (!reason && !info.exit) return;
      if (last_exit_ == guest::kExitCannotRun || last_exit_ == guest::kExitNotFound) {
        fail(info, fmt::format("could not run, and exited with code {}", *last_exit_),
             "check its command and its user");
      }
      if (deadline.pause(kBetweenProbes)) continue;
      Deadline(kCallLimit, stop_).check("waiting for a service");
      give_up(info, reason.value_or("it is not running"), timeout);
    }
  }

 private:
  template <typename Request>
  typename Request::Reply ask(const Request& request) const {
    return wire::ask(call_, request, Deadline(kCallLimit, stop_));
  }

  guest::ProcessInfo describe() const {
    guest::ProcessList list = ask(guest::ListProcesses{id_});
    if (list.processes.size() != 1) wire::throw_bad_guest("lost a service");
    return std::move(list.processes.front());
  }

  std::optional<std::string> probe(Duration limit) const {
    if (!service_->ready_command.empty()) return probe_command(limit);
    if (service_->ready_port != 0) return probe_port(limit);
    const guest::ProcessInfo before = describe();
    if (!before.exit && Deadline(kCallLimit, stop_).pause(kSteady) && describe().restarts == before.restarts) return {};
    return "it does not keep running";
  }

  std::optional<std::string> probe_command(Duration limit) const {
    guest::Start start = start_of(service_->ready_command, *service_, *defaults_);
    for (std::string& variable : own_env(*service_)) start.env.push_back(std::move(variable));
    start.timeout_ms = limit.count();
    const Deadline deadline(limit + kCallLimit, stop_);
    wire::GuestProcess process(call_, std::move(start), deadline);
    const Undo release([&] { process.release(Deadline(kCallLimit, stop_)); });
    process.end_input(deadline);
    std::string said;
    while (true) {
      const guest::Output output = process.read(deadline);
      said += output.out + output.err;
      said.erase(0, said.size() - std::min(said.size(), kShownBytes));
      if (!output.exit) continue;
      if (output.exit->code == 0) return std::nullopt;
      if (output.exit->timed_out) return "its ready command did not end";
      const std::string last = printable(last_lines(said, 1));
      return fmt::format("its ready command exited with code {}{}{}", output.exit->code, last.empty() ? "" : ": ",
                         last);
    }
  }

  std::optional<std::string> probe_port(Duration limit) const {
    const std::string id = to_hex(random_bytes(16));
    const Undo release([&] { ask(guest::Release{id}); });
    try {
      ask(guest::Connect{.id = id, .port = service_->ready_port});
    } catch (const Error& error) {
      if (error.code() != "port_closed") throw;
      return fmt::format("nothing listens on port {} of the loopback address", service_->ready_port);
    }
    return service_->ready_path.empty() ? std::nullopt : probe_path(id, limit);
  }

  // Reads the whole answer, or the server would log a broken connection.
  std::optional<std::string> probe_path(const std::string& id, Duration limit) const {
    ask(guest::Write{.id = id,
                     .bytes = fmt::format("GET {} HTTP/1.1\r\nHost: localhost:{}\r\nConnection: close\r\n\r\n",
                                          service_->ready_path, service_->ready_port)});
    std::string head;
    guest::Read read{.id = id, .wait_ms = static_cast<uint32_t>(kSteady.count())};
    for (const Deadline deadline(limit, stop_); !deadline.expired() && read.out_offset < guest::kChunkSize;) {
      const guest::Output output = ask(read);
      read.out_offset += output.out.size();
      head += std::string_view(output.out).substr(0, kStatusLineStart.size() - head.size());
      if (output.exit || (output.out.empty() && head.size() == kStatusLineStart.size())) break;
    }
    const bool whole = head.size() == kStatusLineStart.size() && head.starts_with("HTTP/1.");
    const std::optional<int64_t> status = whole ? parse_integer(head.substr(head.size() - 3)) : std::nullopt;
    if (status >= 200 && status < 400) return std::nullopt;
    return fmt::format("GET {} on port {} got {}", service_->ready_path, service_->ready_port,
                       status ? fmt::format("the status {}", *status) : "no HTTP answer");
  }

  [[noreturn]] void give_up(const guest::ProcessInfo& info, const std::string& reason, Duration timeout) const {
    const std::string what = fmt::format("was not ready after {}s: {}", timeout / 1s, reason);
    if (!last_exit_)
      fail(info, what, "check its `ready` probe, or raise its timeout. A service starts with no network");
    fail(info, fmt::format("{}. It last exited with code {}", what, *last_exit_),
         "a service must stay in the foreground, and starts with no network");
  }

  [[noreturn]] void fail(const guest::ProcessInfo& info, const std::string& what, const char* remedy) const {
    const uint64_t offset = info.output_end - std::min<uint64_t>(info.output_end, kShownBytes);
    std::string output;
    for (const guest::Piece& piece : ask(guest::Follow{.id = id_, .offset = offset}).pieces) output += piece.bytes;
    output.erase(0, output.size() - std::min(output.size(), kShownBytes));
    const std::string shown = printable(last_lines(output, kShownLines));
    throw Error("service_failed",
                fmt::format("the service {} {}. {}{}", name_, what,
                            shown.empty() ? "It printed nothing" : "Its last output:\n", shown),
                remedy);
  }

  wire::CallDaemon call_;
  std::string name_;
  std::string id_;
  const wire::Service* service_;
  const wire::CommandDefaults* defaults_;
  std::stop_token stop_;
  std::optional<int> last_exit_;
};

}  // namespace

wire::Services missing_services(Guest& guest, wire::Services services, const Deadline& deadline) {
  const guest::ProcessList list = wire::ask(std::bind_front(&Guest::call, &guest), guest::ListProcesses{}, deadline);
  for (const guest::ProcessInfo& process : list.processes) services.erase(process.service);
  return services;
}

void start_services(Guest& guest, const wire::Services& services, const wire::CommandDefaults& defaults,
                    const Deadline& deadline) {
  for (const auto& [name, service] : services) {
    wire::ask(std::bind_front(&Guest::call, &guest),
              guest::StartService{name, start_of(service.command, service, defaults), own_env(service)}, deadline);
  }
}

void await_services(Guest& guest, const wire::Services& services, const wire::CommandDefaults& defaults,
                    const std::function<void(const std::string&)>& progress, const std::stop_token& stop) {
  for (const auto& [name, service] : services) {
    progress("waiting for the service " + name);
    Readiness(guest, name, service, defaults, stop).await();
  }
}

}  // namespace space::agent
