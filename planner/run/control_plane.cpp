#include "planner/run/control_plane.hpp"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "planner/installation/in_force.hpp"
#include "planner/state/members.hpp"
#include "providers/registry.hpp"
#include "support/base/error.hpp"

namespace space::planner {
namespace {

// Makes the connection that a later call will find open.
void greet(const Roster& roster, const std::string& node) {
  try {
    roster.agent(node).info(1s);
  } catch (const Error&) {
    // Ignored: that call says what is wrong.
  }
}

}  // namespace

ControlPlane::ControlPlane(std::string name, const std::string& database_url, const std::vector<wire::Endpoint>& nodes)
    : name_(std::move(name)), database_(database_url), roster_(nodes) {}

std::string ControlPlane::node_name() const {
  const std::vector<std::string> names = roster_.names();
  return names.empty() ? kLocalNode : names.front();
}

// The reports must be younger than the state. The handshake before them, and the rest of the reading, need not wait.
Snapshot ControlPlane::snapshot(const std::string& fleet, bool refresh) {
  std::future<void> greeting;
  if (refresh && roster_.runs(kLocalNode))
    greeting = std::async(std::launch::async, [&] { greet(roster_, kLocalNode); });
  Snapshot snapshot{.state = database_.read(fleet)};
  std::future<void> rest = std::async(std::launch::async, [&] {
    snapshot.precedent = read_precedent(database_, snapshot.state);
    snapshot.claims = count_claims(database_.session(), fleet);
    OperatorView& view = snapshot.operator_view;
    view.in_force = operator_in_force(database_.session());
    view.file = own_operator_file().value_or(view.in_force);
    if (!view.file.terms.credentials.empty()) {
      database_.session().read([&](const Query& query) { view.stored = stored_values(query, fleet); });
    }
  });
  if (greeting.valid()) greeting.get();
  // On this thread, so that malloc gives the reports the room that the state's rows have left.
  snapshot.observed = refresh ? planner::refresh(snapshot.state, nodes(), providers::builtin_kinds())
                              : without_refresh(snapshot.state, nodes());
  rest.get();
  return snapshot;
}

Accelerators ControlPlane::accelerators(const Observed& observed) {
  Accelerators all;
  for (const auto& [name, report] : observed.reports) all.emplace(name, report.node.accelerator);
  if (roster_.nodes().contains(kLocalNode) && !all.contains(kLocalNode)) all[kLocalNode] = own_accelerator(observed);
  if (all.size() == roster_.names().size()) return all;
  database_.session().read([&](const Query& query) {
    for (const Member& member : read_members(query)) {
      if (member.standing != Standing::kRemoved) all.emplace(member.name, member.info.accelerator);
    }
  });
  return all;
}

std::string ControlPlane::own_accelerator(const Observed& observed) const {
  try {
    if (!observed.silent.contains(kLocalNode)) return roster_.agent(kLocalNode).info().accelerator;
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
              fmt::format("nothing was changed; see `space {}`", node == kLocalNode ? "local status" : "node ls"));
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
