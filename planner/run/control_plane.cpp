#include "planner/run/control_plane.hpp"

#include <fmt/core.h>

#include <utility>

#include "planner/installation/in_force.hpp"
#include "support/base/error.hpp"

namespace space::planner {

ControlPlane::ControlPlane(std::string name, const std::string& database_url, std::string node_name,
                           std::optional<wire::Endpoint> node)
    : name_(std::move(name)),
      database_(database_url),
      node_name_(std::move(node_name)),
      node_(std::move(node)),
      agent_(node_ ? std::make_unique<wire::AgentClient>(*node_) : nullptr) {}

const wire::Endpoint& ControlPlane::endpoint_of(const std::string& node) const {
  if (node == node_name_ && node_) return *node_;
  throw Error("unreachable", fmt::format("the agent of node {} is not running", node), "`space apply` starts it");
}

http::Send ControlPlane::sender() const {
  const wire::Endpoint& node = endpoint_of(node_name_);
  const auto client = std::make_shared<http::Client>(http::ClientOptions{.origin = node.url, .tls = node.tls});
  return [client](const http::Request& request) { return client->send(request); };
}

Snapshot ControlPlane::snapshot(const std::string& fleet, bool refresh) {
  Snapshot snapshot{.state = database_.read(fleet)};
  if (refresh) snapshot.observed = planner::refresh(snapshot.state, nodes());
  snapshot.precedent = read_precedent(database_, snapshot.state);
  snapshot.claims = count_claims(database_.session(), fleet);
  OperatorView& view = snapshot.operator_view;
  view.in_force = operator_in_force(database_.session());
  view.file = own_operator_file().value_or(view.in_force);
  if (!view.file.terms.credentials.empty()) {
    database_.session().read([&](const Query& query) { view.stored = stored_values(query, fleet); });
  }
  return snapshot;
}

std::string ControlPlane::accelerator(const Observed& observed) const {
  const auto report = observed.reports.find(node_name_);
  if (report != observed.reports.end()) return report->second.node.accelerator;
  try {
    if (agent_ && !observed.silent.contains(node_name_)) return agent_->info().accelerator;
  } catch (const Error&) {
    // Ignored: a plan with no refresh must work without the node.
  }
  return is_likely_emulated() ? "tcg" : "";
}

OperatorFile operator_in_force(Session& session) {
  OperatorFile file;
  session.read([&](const Query& query) { file = read_in_force(query).file; });
  return file;
}

void require_every_node(const Observed& observed) {
  if (observed.silent.empty()) return;
  const auto& [node, reason] = *observed.silent.begin();
  throw Error("unreachable", fmt::format("node {} did not answer: {}", node, reason),
              "nothing was changed; see `space local status`");
}

std::vector<std::string> warnings_of_silence(const Observed& observed) {
  std::vector<std::string> warnings;
  warnings.reserve(observed.silent.size());
  for (const auto& [node, reason] : observed.silent) {
    warnings.push_back(one_line(fmt::format("warning: node {} did not answer ({})", node, reason)));
  }
  return warnings;
}

}  // namespace space::planner
