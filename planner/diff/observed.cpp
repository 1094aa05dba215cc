#include "planner/diff/observed.hpp"

#include <algorithm>
#include <unordered_set>

#include "planner/diff/copy_faults.hpp"
#include "support/base/error.hpp"
#include "support/base/guarded.hpp"
#include "support/base/parallel.hpp"

namespace space::planner {
namespace {

// A fleet with nothing left on a node is free to use another machine under that name. So is one whose operator has
// removed the node, and let another join as it.
bool is_stranger(const FleetState& state, const std::string& name, const wire::NodeInfo& node) {
  const auto known = state.node_ids.find(name);
  if (known == state.node_ids.end() || known->second == node.id) return false;
  if (const Member* member = state.member(name); member != nullptr && member->id == node.id) return false;
  return std::ranges::any_of(state.records, [&](const Record& record) { return record.is_on(name); });
}

void take_report(const FleetState& state, const std::string& name, wire::NodeReport report, Observed& observed) {
  if (is_stranger(state, name, report.node)) {
    observed.strangers.push_back(name);
    observed.silent.emplace(name,
                            "this is not the machine or SPACE_HOME that holds the fleet. Run it there, or, if that "
                            "one is gone for good, let go of what it held with `space state rm '*'`");
    return;
  }
  // An unsorted report would make resources look absent.
  if (!std::ranges::is_sorted(report.resources, {}, &wire::ResourceReport::id)) {
    std::ranges::sort(report.resources, {}, &wire::ResourceReport::id);
  }
  observed.reports.emplace(name, std::move(report));
}

void add_copy(const wire::ResourceReport& copy, const Record& record, wire::ResourceReport& all) {
  all.kind = copy.kind;
  // One copy under an old address is enough for a rename.
  if (all.address.empty() || copy.address != record.address.text()) all.address = copy.address;
  all.generation = std::max(all.generation, copy.generation);
  all.busy = all.busy || copy.busy;
  all.machines.insert(all.machines.end(), copy.machines.begin(), copy.machines.end());
  if (!copy.level) return;
  const wire::PoolLevel sum = all.level.value_or(wire::PoolLevel());
  all.level = {sum.ready + copy.level->ready, sum.target + copy.level->target, sum.claimed + copy.level->claimed};
}

void merge_copies(const FleetState& state, const providers::Registry& kinds, Observed& observed) {
  const CopiesInUse in_use(state, kinds);
  for (const Record& record : state.records) {
    if (record.copies.empty()) continue;
    // A copy that is behind is among the faults, with its node.
    wire::ResourceReport all{.id = record.id, .generation = record.generation};
    for (const auto& [node, copy] : record.copies) {
      if (const wire::ResourceReport* report = observed.on(node, record.id).present) add_copy(*report, record, all);
    }
    if (all.kind.empty()) continue;
    for (const std::string& node : in_use.of(record)) {
      for (wire::Fault& fault : faults_of_copy(record, node, observed)) {
        fault.subject += " on node " + node;
        all.faults.push_back(std::move(fault));
      }
    }
    observed.merged.emplace(record.id, std::move(all));
  }
}

Observed knowing_the_removed(const FleetState& state) {
  Observed observed;
  for (const Member& member : state.members) {
    if (member.standing == Standing::kRemoved) observed.removed.insert(member.name);
  }
  return observed;
}

}  // namespace

Sighting Observed::of(const Record& record) const {
  if (record.copies.empty()) return on(record.node, record.id);
  if (const auto found = merged.find(record.id); found != merged.end()) return {.present = &found->second};
  const auto is_without = [&](const auto& copy) {
    return reports.contains(copy.first) || removed.contains(copy.first);
  };
  return {.absent = std::ranges::all_of(record.copies, is_without) && !is_homeless(record)};
}

Sighting Observed::on(const std::string& node, const std::string& id) const {
  const auto report = reports.find(node);
  if (report == reports.end()) return {};
  const auto& resources = report->second.resources;
  const auto found = std::ranges::lower_bound(resources, id, {}, &wire::ResourceReport::id);
  if (found == resources.end() || found->id != id) return {.absent = true};
  return {.present = &*found};
}

bool Observed::is_homeless(const Record& record) const {
  return removed.contains(record.node) &&
         std::ranges::all_of(record.copies, [&](const auto& copy) { return removed.contains(copy.first); });
}

bool Observed::has_lost(const Record& record) const {
  const Sighting seen = of(record);
  if (seen.present == nullptr) return seen.absent && record.existed;
  return std::ranges::count(seen.present->faults, wire::Mend::kReplace, &wire::Fault::mend) > 0;
}

std::map<std::string, std::string> Observed::node_ids() const {
  std::map<std::string, std::string> ids;
  for (const auto& [name, report] : reports) ids.emplace(name, report.node.id);
  return ids;
}

std::vector<Stray> Observed::strays(const FleetState& state) const {
  std::unordered_set<std::string_view> known(state.records.size());
  for (const Record& record : state.records) known.insert(record.id);
  std::vector<Stray> found;
  for (const auto& [node, report] : reports) {
    for (const wire::ResourceReport& resource : report.resources) {
      if (!known.contains(resource.id)) found.push_back({resource.id, resource.address, node});
    }
  }
  return found;
}

Observed refresh(const FleetState& state, const Nodes& nodes, const providers::Registry& kinds) {
  Observed observed = knowing_the_removed(state);
  std::vector<std::string> asked;
  for (const auto& [name, node] : nodes) {
    if (node != nullptr && !observed.removed.contains(name)) asked.push_back(name);
  }
  Guarded<std::map<std::string, wire::NodeReport>> answers;
  const Failures failures = on_each(asked, [&](const std::string& name) {
    wire::NodeReport report = nodes.at(name)->report(state.fleet);
    answers.lock()->emplace(name, std::move(report));
  });
  for (const auto& [name, error] : failures) observed.silent.emplace(name, error.cause());
  const auto reports = answers.lock();
  for (auto& [name, report] : *reports) take_report(state, name, std::move(report), observed);

  const auto note_holder = [&](const std::string& node) {
    if (observed.reports.contains(node) || observed.removed.contains(node)) return;
    observed.silent.try_emplace(
        node, nodes.contains(node) ? "its agent is not running" : "this installation has no such node");
  };
  for (const Record& record : state.records) {
    note_holder(record.node);
    for (const auto& [node, copy] : record.copies) note_holder(node);
  }
  merge_copies(state, kinds, observed);
  return observed;
}

Observed without_refresh(const FleetState& state, const Nodes& nodes) {
  Observed observed = knowing_the_removed(state);
  for (const auto& [name, node] : nodes) {
    if (node != nullptr && !observed.removed.contains(name)) observed.unasked.push_back(name);
  }
  return observed;
}

}  // namespace space::planner
