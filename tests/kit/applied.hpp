#pragma once

#include <fmt/core.h>

#include <utility>

#include "planner/diff/lookup.hpp"
#include "planner/diff/observed.hpp"
#include "planner/manifest/manifest.hpp"
#include "planner/state/record.hpp"

namespace space::test {

// Fills an empty state and the report of the node "local" as a whole apply would. Ids count up, as in id-007.
inline void note_as_applied(const planner::Manifest& manifest, int id_digits, planner::FleetState& state,
                            planner::Observed& observed) {
  const auto id_at = [id_digits](size_t index) { return fmt::format("id-{:0{}}", index, id_digits); };
  wire::NodeReport& report = observed.reports["local"];
  for (const providers::Resource& resource : manifest.resources) {
    planner::Record record{.id = id_at(state.records.size()),
                           .address = resource.address,
                           .attributes = resource.attributes,
                           .node = "local",
                           .generation = 1,
                           .status = planner::Status::kDone,
                           .existed = true,
                           .lifecycle = resource.lifecycle,
                           .depends_on = resource.depends_on};
    for (const auto& used : resource.uses) record.uses.push_back(id_at(planner::index_of(manifest.resources, used)));
    report.resources.push_back({resource.address.kind, record.id, resource.address.text(), record.generation});
    state.records.push_back(std::move(record));
  }
}

}  // namespace space::test
