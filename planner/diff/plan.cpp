#include "planner/diff/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Effect;
using providers::Resource;
using Records = std::span<const Record>;

Records records_at(const FleetState& state, const providers::Address& address) {
  const auto found = std::ranges::equal_range(state.records, address, {}, &Record::address);
  return {found.begin(), found.end()};
}

class Differ {
 public:
  Differ(Plan& plan, const Observed& observed, const providers::Registry& kinds)
      : plan_(&plan), observed_(&observed), kinds_(&kinds) {}

  // The record under whose id the resource can live on. It may be one that was superseded, if a change was undone.
  const Record* record_to_keep(const Resource& resource) const {
    for (const Record& record : records_at(*plan_->state, resource.address)) {
      if (record.status == Status::kDeleting || is_lost(record)) continue;
      const auto changed = changed_attributes(record, resource);
      if (std::ranges::find(changed, Effect::kReplace, &ChangedAttribute::effect) == changed.end()) return &record;
    }
    return nullptr;
  }

  // Call it once every resource has its record to keep.
  void compare(const Resource& resource, const Record* kept) {
    Change change{.desired = &resource, .kept = kept};
    const bool stands = kept != nullptr && kept->existed && kept->status != Status::kSuperseded;
    std::vector<const Record*> leftovers;
    for (const Record& record : records_at(*plan_->state, resource.address)) {
      if (&record == kept) continue;
      if (stands || change.retired != nullptr) {
        leftovers.push_back(&record);
      } else {
        change.retired = &record;
      }
    }

    if (change.retired != nullptr) {
      change.action = observed_->of(*change.retired).absent ? Action::kCreate : Action::kReplace;
      explain_loss(*change.retired, change.reasons);
    } else if (kept != nullptr && kept->existed) {
      change.action = Action::kUpdate;
    }
    if (const Record* before = change.before()) change.attributes = changed_attributes(*before, resource);
    if (kept != nullptr) explain_resend(*kept, change.reasons);
    if (change.action == Action::kUpdate) explain_edges(change);

    if (change.action != Action::kUpdate || !change.attributes.empty() || !change.reasons.empty()) {
      plan_->changes.push_back(std::move(change));
    }
    for (const Record* record : leftovers) remove(*record, true);
  }

  void remove(const Record& record, bool leftover) {
    Change change{.action = Action::kDelete, .retired = &record};
    if (leftover) change.reasons.push_back({"leftover", record.id + " is left from an earlier apply"});
    plan_->changes.push_back(std::move(change));
  }

 private:
  std::vector<ChangedAttribute> changed_attributes(const Record& record, const Resource& resource) const {
    std::vector<ChangedAttribute> changed;
    if (record.attributes == resource.attributes) return changed;
    const providers::Provider& provider = kinds_->at(resource.address.kind);
    for (const auto& [name, value] : resource.attributes.members()) {
      if (record.attributes[name] != value) changed.push_back({name, provider.effect_of(name)});
    }
    for (const auto& [name, value] : record.attributes.members()) {
      if (!value.is_null() && resource.attributes.find(name) == nullptr) {
        changed.push_back({name, provider.effect_of(name)});
      }
    }
    std::ranges::sort(changed, {}, &ChangedAttribute::name);
    return changed;
  }

  // One that never existed is not lost: its goal may simply not have arrived.
  bool is_lost(const Record& record) const {
    const Sighting seen = observed_->of(record);
    if (seen.present == nullptr) return seen.absent && record.existed;
    const auto& faults = seen.present->faults;
    return std::ranges::find(faults, wire::Mend::kReplace, &wire::Fault::mend) != faults.end();
  }

  void explain_loss(const Record& record, std::vector<Reason>& reasons) const {
    const Sighting seen = observed_->of(record);
    if (record.status == Status::kDeleting) {
      reasons.push_back({"half_deleted", "an earlier apply began to delete it"});
    } else if (seen.absent && record.existed) {
      reasons.push_back({"missing", fmt::format("node {} no longer has it", record.node)});
    } else if (seen.present != nullptr) {
      for (const wire::Fault& fault : seen.present->faults) {
        if (fault.mend == wire::Mend::kReplace) reasons.push_back({fault.code, describe(fault)});
      }
    }
  }

  void explain_resend(const Record& record, std::vector<Reason>& reasons) const {
    if (record.status == Status::kPending) {
      reasons.push_back({"unconfirmed", "an earlier apply ended before the node confirmed it"});
    } else if (record.status == Status::kFailed) {
      reasons.push_back({"failed", fmt::format("the last try failed: {}", split(record.failure, '\n').front())});
    } else if (record.status == Status::kSuperseded) {
      reasons.push_back({"restored", fmt::format("the earlier {} is still there, and is used again", record.id)});
    }
    const wire::ResourceReport* report = observed_->of(record).present;
    if (report == nullptr || record.status != Status::kDone) return;
    if (report->generation < record.generation) {
      reasons.push_back({"node_behind", fmt::format("node {} has an older version of it", record.node)});
    }
    for (const wire::Fault& fault : report->faults) reasons.push_back({fault.code, describe(fault)});
  }

  // A goal names ids, so it changes with them although the attributes stay.
  void explain_edges(Change& change) const {
    const std::vector<std::string>& recorded = change.kept->uses;
    bool same = recorded.size() == change.desired->uses.size();
    for (const providers::Address& address : change.desired->uses) {
      const Record* used = plan_->kept[index_of(plan_->desired, address)];
      if (used != nullptr && std::ranges::binary_search(recorded, used->id)) continue;
      same = false;
      const auto was_used = [&](const Record& old) { return std::ranges::binary_search(recorded, old.id); };
      if (std::ranges::any_of(records_at(*plan_->state, address), was_used)) {
        change.reasons.push_back({"uses_changed", fmt::format("it moves to the new {}", address.text())});
      }
    }
    if (!same && change.attributes.empty() && change.reasons.empty()) {
      change.reasons.push_back({"uses_changed", "what it uses has changed"});
    }
  }

  Plan* plan_;
  const Observed* observed_;
  const providers::Registry* kinds_;
};

}  // namespace

const Record* Change::before() const {
  if (action == Action::kCreate) return nullptr;
  return action == Action::kUpdate ? kept : retired;
}

size_t Plan::count(Action action) const { return std::ranges::count(changes, action, &Change::action); }

size_t index_of(std::span<const Resource> resources, const providers::Address& address) {
  const auto found = std::ranges::lower_bound(resources, address, {}, &Resource::address);
  if (found == resources.end() || found->address != address) {
    throw Error("unknown_reference", fmt::format("the fleet has no {}", address.text()));
  }
  return found - resources.begin();
}

bool Plan::has_changes() const {
  return !changes.empty() || !moves.empty() || !lifecycle_changes.empty() || !output_changes.empty() || checks_changed;
}

void check_not_protected(const Plan& plan) {
  if (plan.protected_addresses.empty()) return;
  throw Error("prevent_destroy", fmt::format("prevent_destroy protects {}", plan.protected_addresses.front().text()),
              "apply `lifecycle: {prevent_destroy: false}` on it first");
}

Plan make_plan(const Manifest& manifest, const FleetState& state, const Observed& observed,
               const providers::Registry& kinds, const PlanOptions& /*options*/) {
  const std::span<const Resource> desired = manifest.resources;
  Plan plan{.manifest = &manifest, .desired = desired, .state = &state};
  Differ differ(plan, observed, kinds);
  plan.kept.reserve(desired.size());
  for (const Resource& resource : desired) plan.kept.push_back(differ.record_to_keep(resource));
  for (size_t index = 0; index < desired.size(); ++index) differ.compare(desired[index], plan.kept[index]);

  for (const Record& record : state.records) {
    if (!std::ranges::binary_search(desired, record.address, {}, &Resource::address)) {
      differ.remove(record, state.find(record.address) != &record);
    }
    const wire::ResourceReport* report = observed.of(record).present;
    if (report != nullptr && report->generation > record.generation) plan.ahead[record.id] = report->generation;
  }
  std::ranges::stable_sort(plan.changes, {}, &Change::address);
  return plan;
}

std::string describe(const wire::Fault& fault) {
  return fmt::format("{}: expected {}, found {}", fault.subject, fault.expected, fault.observed);
}

}  // namespace space::planner
