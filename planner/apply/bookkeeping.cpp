#include "planner/apply/bookkeeping.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::planner {
namespace {

std::map<std::string, std::string> ask_for_node_ids(const FleetState& state, const Nodes& nodes,
                                                    const providers::Registry& kinds) {
  const Observed observed = refresh(state, nodes, kinds);
  for (const std::string& node : observed.strangers) {
    throw Error("other_node", fmt::format("cannot use node {}: {}", node, observed.silent.at(node)));
  }
  return observed.node_ids();
}

}  // namespace

StateChange opening_change(const Plan& plan, const std::vector<Step>& steps, const Attempts& attempts,
                           const Nodes& nodes, const providers::Registry& kinds) {
  std::map<std::string_view, Record> rows;
  const auto row_of = [&](const Record& record) -> Record& {
    return rows.try_emplace(record.id, record).first->second;
  };
  for (const Record& record : plan.state->records) {
    if (plan.rewritten_ids.contains(record.id)) row_of(record);
  }
  for (const LifecycleChange& change : plan.lifecycle_changes) {
    row_of(*change.before).lifecycle = change.lifecycle;
    row_of(*change.before).depends_on = change.after->depends_on;
  }

  StateChange opening;
  // Off from the first step and on after the last, so that no server mends what a destroy has left half-way.
  if (plan.reconcile_changed && !plan.manifest->reconcile) opening.reconcile = false;
  for (const Step& step : steps) {
    const Change& change = *step.change;
    if (step.action != Action::kCreate) continue;
    // A replacement that lifts the protection may end half way.
    if (change.retired != nullptr && change.retired->lifecycle.prevent_destroy) {
      row_of(*change.retired).lifecycle = lifecycle_after(*change.desired, change.retired);
    }
    if (!change.restores || change.kept != nullptr) continue;
    opening.saved.push_back(attempts.intent(step));
    for (const Record& earlier : records_at(*plan.state, change.address())) {
      if (!earlier.restore.empty()) row_of(earlier).restore.clear();
    }
  }
  for (auto& [id, row] : rows) opening.saved.push_back(std::move(row));

  auto node_ids = plan.node_ids.empty() && !steps.empty() ? ask_for_node_ids(*plan.state, nodes, kinds) : plan.node_ids;
  node_ids.insert(plan.state->node_ids.begin(), plan.state->node_ids.end());
  if (node_ids != plan.state->node_ids) opening.node_ids = std::move(node_ids);
  return opening;
}

StateChange closing_change(const Plan& plan) {
  StateChange closing;
  if (!plan.output_changes.empty()) closing.outputs = plan.manifest->outputs;
  if (plan.checks_changed) closing.checks = plan.manifest->checks;
  if (plan.reconcile_changed && plan.manifest->reconcile) closing.reconcile = true;
  return closing;
}

}  // namespace space::planner
