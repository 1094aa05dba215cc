#include "planner/diff/observed.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/base/error.hpp"

namespace space::planner {

Sighting Observed::of(const Record& record) const {
  const auto report = reports.find(record.node);
  if (report == reports.end()) return {};
  const auto& resources = report->second.resources;
  const auto found = std::ranges::lower_bound(resources, record.id, {}, &wire::ResourceReport::id);
  if (found == resources.end() || found->id != record.id) return {.absent = true};
  return {.present = &*found};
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
      // An unsorted report would make resources look absent.
      std::ranges::sort(report.resources, {}, &wire::ResourceReport::id);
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
