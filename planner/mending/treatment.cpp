#include "planner/mending/treatment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "planner/diff/plan.hpp"
#include "providers/registry.hpp"
#include "support/base/error.hpp"
#include "support/base/parallel.hpp"

namespace space::planner {
namespace {

bool has_machines(const Record& record) {
  const providers::Provider& provider = providers::builtin_kinds().at(record.address.kind);
  return provider.footprint(record.attributes).spread != providers::Footprint::Spread::kWithUsers;
}

void fail(MendRecord& mend, std::string detail) {
  mend.outcome = "failed";
  mend.detail = std::move(detail);
}

}  // namespace

Treatment::Treatment(Database& database, const AppliedFleet& fleet, Nodes nodes,
                     std::function<void(const MendRecord&)> told)
    : database_(&database), fleet_(&fleet), nodes_(std::move(nodes)), told_(std::move(told)) {}

bool Treatment::examine() {
  const FleetState& state = fleet_->state;
  if (!state.reconcile || state.locked_by) return false;
  observed_ = refresh(state, nodes_, providers::builtin_kinds());
  if (find_ailments(state, observed_, {}).empty()) return false;
  // What an apply, a drain or a failover has done since the state was read would look like drift.
  const FleetState now = database_->read(state.fleet);
  const auto is_same = [](const Record& one, const Record& other) {
    return one.id == other.id && one.node == other.node && one.generation == other.generation &&
           one.copies == other.copies;
  };
  if (now.revision != state.revision || !std::ranges::equal(now.records, state.records, is_same)) return false;
  ailments_ = find_ailments(state, observed_, read_circumstances(*database_, state));
  resting_ = resting_addresses(database_->session(), state);
  return true;
}

std::vector<Ailment> Treatment::due(bool resends) const {
  std::vector<Ailment> found;
  std::ranges::copy_if(ailments_, std::back_inserter(found), [&](const Ailment& ailment) {
    return ailment.cure != Cure::kNone && (ailment.cure == Cure::kResend) == resends &&
           !resting_.contains(ailment.record->address.text());
  });
  return found;
}

void Treatment::resend() {
  std::vector<MendRecord> left;
  for (const Ailment& ailment : ailments_) {
    if (ailment.cure == Cure::kNone) left.push_back(mend_of(ailment));
  }
  begin_mends(database_->session(), fleet_->state, left);
  for (const MendRecord& mend : left) told_(mend);

  // Templates and policies come before what needs them.
  std::vector<Ailment> ailments = due(true);
  const auto users =
      std::ranges::stable_partition(ailments, [](const Ailment& one) { return !has_machines(*one.record); });
  resend_on_nodes({ailments.begin(), users.begin()});
  resend_on_nodes({users.begin(), users.end()});
}

void Treatment::resend_on_nodes(const std::vector<Ailment>& ailments) {
  if (ailments.empty() || fleet_->stop.stop_requested() || database_->changed_since(fleet_->state)) return;
  std::vector<MendRecord> mends;
  std::ranges::transform(ailments, std::back_inserter(mends), mend_of);
  begin_mends(database_->session(), fleet_->state, mends);
  std::map<std::string, std::vector<MendRecord*>> by_node;
  for (MendRecord& mend : mends) by_node[mend.node].push_back(&mend);
  std::vector<std::string> names;
  names.reserve(by_node.size());
  for (const auto& [node, ours] : by_node) names.push_back(node);
  for (const auto& [node, error] : on_each(names, [&](const std::string& one) { resend_on(one, by_node.at(one)); })) {
    for (MendRecord* mend : by_node.at(node)) {
      if (mend->outcome.empty()) fail(*mend, error.cause());
    }
  }
  end(mends);
}

void Treatment::resend_on(const std::string& node, const std::vector<MendRecord*>& mends) const {
  const std::string& fleet = fleet_->state.fleet;
  wire::AgentClient agent(fleet_->endpoint_of(node));
  wire::GoalBatch batch;
  std::map<std::string, MendRecord*> sent;
  for (MendRecord* mend : mends) {
    wire::Goal goal = agent.goal_of(fleet, mend->id);
    if (goal.generation != fleet_->find(mend->id)->generation) {
      fail(*mend, "an apply has changed it meanwhile");
      continue;
    }
    batch.goals.push_back(std::move(goal));
    sent.emplace(mend->id, mend);
  }
  const auto note_failure = [&](const wire::GoalEvent& event) {
    if (event.failure && sent.contains(event.id)) fail(*sent.at(event.id), event.failure->cause);
  };
  agent.reach(fleet, batch, note_failure, fleet_->stop);
  // It is mended only if a new look says so.
  for (const wire::ResourceReport& report : agent.report(fleet).resources) {
    if (!sent.contains(report.id) || report.faults.empty() || !sent.at(report.id)->outcome.empty()) continue;
    fail(*sent.at(report.id), "it still differs: " + describe(report.faults.front()));
  }
  for (const auto& [id, mend] : sent) {
    if (mend->outcome.empty()) mend->outcome = "mended";
  }
}

void Treatment::end(const std::vector<MendRecord>& mends) const {
  // The node goes on with the work, and the next look sees what came of it.
  if (fleet_->stop.stop_requested()) return;
  end_mends(database_->session(), mends);
  for (const MendRecord& mend : mends) told_(mend);
}

}  // namespace space::planner
