#include "agent/api/guest_routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/wire/exec.hpp"
#include "guest/protocol/frames.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// Above the daemon's longest wait, and below the time for which a client bears silence.
constexpr Duration kLongestCall = 45s;

constexpr std::array kRelayed{guest::Start::kOperation,  guest::Read::kOperation,   guest::Write::kOperation,
                              guest::Signal::kOperation, guest::Resize::kOperation, guest::Kill::kOperation,
                              guest::Release::kOperation};

std::string complete_start(std::string_view argument, const RunningGuest& running, const Deadline& deadline) {
  std::optional<guest::Start> start = guest::decode<guest::Start>(argument);
  if (!start) throw Error("bad_request", "the body is not a start message");
  // The other tasks, such as a halt, are the agent's own business.
  if (!start->task.empty() && start->task != guest::task::kPack && start->task != guest::task::kUnpack) {
    throw Error("bad_request", fmt::format("a client may not start the task '{}'", printable(start->task)));
  }
  wire::CommandDefaults defaults = running.defaults;
  if (running.prepare) defaults.env.merge(running.prepare(deadline));
  wire::apply_defaults(*start, defaults);
  return guest::encode(*start);
}

Duration time_limit(const http::Exchange& exchange) {
  const std::optional<std::string> text = exchange.query("limit_ms");
  const std::optional<int64_t> limit = text ? parse_integer(*text) : kLongestCall.count();
  if (!limit || *limit < 0) throw Error("bad_request", "limit_ms must be a number of milliseconds");
  return std::min(Duration(*limit), kLongestCall);
}

// Bodies are the channel's own messages. The agent keeps nothing between calls, so its restart loses nothing.
void relay(const FindGuest& find, const UseSandbox& use, std::string_view operation, http::Exchange& exchange) {
  std::string argument = exchange.read_body(guest::kMaxMessage);
  if (use) use(exchange.parameter("id"), Deadline(10min, exchange.stop()));
  const RunningGuest running = find(exchange.parameter("id"));
  const Deadline deadline(time_limit(exchange), exchange.stop());
  if (operation == guest::Start::kOperation) argument = complete_start(argument, running, deadline);
  exchange.reply(200, "application/octet-stream", running.guest->call(operation, argument, deadline));
}

}  // namespace

std::vector<http::Route> guest_routes(const FindGuest& find, const UseSandbox& use) {
  std::vector<http::Route> routes;
  routes.reserve(kRelayed.size());
  for (const std::string_view operation : kRelayed) {
    routes.push_back({"POST", fmt::format("/v1/sandboxes/{{id}}/processes/{}", operation),
                      [find, use, operation](http::Exchange& exchange) { relay(find, use, operation, exchange); }});
  }
  return routes;
}

}  // namespace space::agent
