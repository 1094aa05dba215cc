#include "planner/diff/observed.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/base/error.hpp"

namespace space::planner {
namespace {

// A fleet with nothing left on a node is free to use another machine under that name.
bool is_stranger(const FleetState& state, const std::string& name, const wire::NodeInfo& node) {
  const auto known = state.node_ids.find(name);
  return known != state.node_ids.end() && known->second != node.id &&
         std::ranges::find(state.records, name, &Record::node) != state.records.end();
}

}  // namespace

Sighting Observed::of(const Record& record) const {
  const auto report = reports.find(record.node);
  if (report == reports.end()) return {};
  const auto& resources = report->second.resources;
  const auto found = std::ranges::lower_bound(resources, record.id, {}, &wire::ResourceReport::id);
  if (found == resources.end() || found->id != record.id) return {.absent = true};
  return {.present = &*found};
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

Observed refresh(const FleetState& state, const Nodes& nodes) {
  Observed observed;
  for (const auto& [name, node] : nodes) {
    if (node == nullptr) continue;
    try {
      wire::NodeReport report = node->report(state.fleet);
      if (is_stranger(state, name, report.node)) {
        observed.strangers.push_back(name);
        observed.silent.emplace(name,
                                "this is not the machine or SPACE_HOME that holds the fleet. Run it there, or, if that "
                                "one is gone for good, let go of what it held with `space state rm '*'`");
        continue;
      }
      // An unsorted report would make resources look absent.
      if (!std::ranges::is_sorted(report.resources, {}, &wire::ResourceReport::id)) {
        std::ranges::sort(report.resources, {}, &wire::ResourceReport::id);
      }
      observed.reports.emplace(name, std::move(report));
    } catch (const Error& error) {
      observed.silent.emplace(name, error.cause());
    }
  }
  for (const Record& record : state.records) {
    if (observed.reports.contains(record.node)) continue;
    observed.silent.try_emplace(
        record.node, nodes.contains(record.node) ? "its agent is not running" : "this installation has no such node");
  }
  return observed;
}

}  // namespace space::planner
