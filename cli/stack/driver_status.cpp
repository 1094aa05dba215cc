#include "cli/stack/driver_status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/stack/agent_record.hpp"
#include "cli/stack/local_agent.hpp"
#include "support/base/text.hpp"

namespace space::cli {

std::optional<DriverStatus> ask_agent_for_driver(const Home& home) {
  const auto agent = running_agent(home);
  if (!agent) return std::nullopt;
  const wire::Endpoint endpoint = endpoint_of(home, *agent);
  DriverStatus status{.node = wire::AgentClient(endpoint).info()};
  const http::Response reply =
      http::Client({.origin = endpoint.url, .tls = endpoint.tls}).send({.target = "/v1/driver"});
  if (reply.status != 404) status.report = from_json<wire::DriverReport>(Json::parse(reply.checked().body));
  return status;
}

std::string outdated_snapshots(const wire::DriverReport& report, const wire::SnapshotOrigin& next) {
  std::set<std::string> names;
  for (const wire::SnapshotReport& snapshot : report.snapshots) {
    const auto is_renewal = [&](const wire::SnapshotReport& other) {
      return other.origin == next && other.fleet == snapshot.fleet && other.address == snapshot.address;
    };
    if (std::ranges::any_of(report.snapshots, is_renewal)) continue;
    const wire::SnapshotOrigin& origin = snapshot.origin;
    names.insert(fmt::format("{} of fleet {} ({})", snapshot.address, snapshot.fleet,
                             origin.vmm.empty() ? "no record" : fmt::format("{} {}", origin.vmm, origin.version)));
  }
  return printable(join({names.begin(), names.end()}, ", "));
}

}  // namespace space::cli
