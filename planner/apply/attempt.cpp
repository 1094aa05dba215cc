#include "planner/apply/attempt.hpp"

#include <algorithm>

#include "agent/wire/redactor.hpp"
#include "planner/apply/memo.hpp"

namespace space::planner {
namespace {

std::vector<std::string> sorted_set(std::vector<std::string> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace

Attempts::Attempts(const Plan& plan, const std::vector<Step>& steps, const ApplySetup& setup)
    : plan_(&plan), setup_(&setup), companions_(find_companions(plan, steps)) {
  ids_.reserve(plan.desired.size());
  for (size_t index = 0; index < plan.desired.size(); ++index) {
    const Record* kept = plan.kept[index];
    ids_.push_back(kept != nullptr ? kept->id : setup.new_id(plan.desired[index].address.kind));
  }
}

const std::string& Attempts::node_of(const Step& step) const {
  const Record* record = step.record();
  return record != nullptr ? record->node : setup_->node_for_new;
}

wire::Goal Attempts::goal(const Step& step) const {
  const providers::Address& address = step.change->address();
  wire::Goal goal{.kind = address.kind,
                  .id = id_of(step),
                  .address = address.text(),
                  .generation = generation_of(step),
                  .absent = step.action == Action::kDelete};
  if (goal.absent) return goal;
  const providers::Provider& provider = setup_->kinds->at(address.kind);
  const providers::Resource& resource = *step.change->desired;
  goal.spec = providers::revealed(
      provider.goal(resource, [&](const providers::Address& used) { return id_used_by(resource, used); }),
      plan_->manifest->sensitive_values);
  // What keeps two installations apart in a bucket that they share.
  if (goal.spec.find("installation") != nullptr) goal.spec.set("installation", plan_->state->installation_id);
  goal.secrets = setup_->secrets_of ? setup_->secrets_of(resource) : provider.secrets(resource);
  providers::SensitiveValues held;
  providers::collect_fingerprints(resource.attributes, held);
  for (auto& [variable, value] : held) value = plan_->manifest->sensitive_values.at(variable);
  if (!held.empty()) goal.secrets.set(wire::kSensitiveKey, to_json(held));
  if (step.change->restores) goal.restore = step.change->disk->id;
  if (const auto found = companions_.find(&step); found != companions_.end()) {
    for (const Step* other : found->second) goal.along_with.emplace(id_of(*other), generation_of(*other));
  }
  Memo memo{.attributes = resource.attributes};
  for (const providers::Address& used : resource.uses) memo.uses.emplace(used.text(), id_used_by(resource, used));
  goal.memo = to_json(memo).dump();
  return goal;
}

Record Attempts::intent(const Step& step) const {
  const Record* old = step.record();
  Record record =
      old != nullptr ? *old : Record{.id = id_of(step), .address = step.change->address(), .node = node_of(step)};
  record.generation = generation_of(step);
  record.failure.clear();
  if (step.action == Action::kDelete) {
    record.status = Status::kDeleting;
    // Its successor may have no row yet, and must inherit the protection as it now is.
    if (step.change->desired != nullptr) record.lifecycle = lifecycle_after(*step.change->desired, old);
    return record;
  }
  record.status = Status::kPending;
  if (!record.existed) record.attributes = step.change->desired->attributes;
  record.restore = step.change->restores ? step.change->disk->id : "";
  set_lifecycle(step, record);
  // Until the node confirms, it may be using the old edges or the new ones.
  std::vector<std::string> uses = ids_used_by(*step.change->desired);
  uses.insert(uses.end(), record.uses.begin(), record.uses.end());
  record.uses = sorted_set(std::move(uses));
  return record;
}

void Attempts::record_success(const Step& step, StateChange& change) const {
  if (step.action == Action::kDelete) {
    change.removed.push_back(id_of(step));
    return;
  }
  change.saved.push_back({.id = id_of(step),
                          .address = step.change->address(),
                          .attributes = step.change->desired->attributes,
                          .uses = sorted_set(ids_used_by(*step.change->desired)),
                          .node = node_of(step),
                          .generation = generation_of(step),
                          .status = Status::kDone,
                          .existed = true});
  set_lifecycle(step, change.saved.back());
  if (step.supersedes) change.saved.emplace_back(*step.change->retired).status = Status::kSuperseded;
}

void Attempts::record_failure(const Step& step, const wire::Failure& failure, StateChange& change) const {
  Record& record = change.saved.emplace_back(intent(step));
  if (step.action != Action::kDelete) record.status = Status::kFailed;
  record.failure = failure.cause;
}

const std::string& Attempts::id_of(const Step& step) const {
  if (step.action == Action::kDelete) return step.change->retired->id;
  return ids_[step.change->desired - plan_->desired.data()];
}

// Only a destroy gets this far with a node that is ahead, and must not be fenced out.
int64_t Attempts::generation_of(const Step& step) const {
  const Record* record = step.record();
  if (record == nullptr) return 1;
  const auto ahead = plan_->ahead.find(record->id);
  return (ahead != plan_->ahead.end() ? ahead->second : record->generation) + 1;
}

void Attempts::set_lifecycle(const Step& step, Record& record) const {
  record.lifecycle = lifecycle_after(*step.change->desired, plan_->state->find(record.address));
  record.depends_on = step.change->desired->depends_on;
}

const std::string& Attempts::id_used_by(const providers::Resource& user, const providers::Address& used) const {
  const Record* pinned = plan_->pinned_for(user.address, used);
  return pinned != nullptr ? pinned->id : ids_[index_of(plan_->desired, used)];
}

std::vector<std::string> Attempts::ids_used_by(const providers::Resource& resource) const {
  std::vector<std::string> ids;
  ids.reserve(resource.uses.size());
  for (const providers::Address& used : resource.uses) ids.push_back(id_used_by(resource, used));
  return ids;
}

}  // namespace space::planner
