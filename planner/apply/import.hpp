#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "support/base/error.hpp"

namespace space::planner {

struct ImportRequest {
  std::optional<std::string> selector;  // with none, every stray that the manifest names
  std::optional<std::string> id;        // of the one stray that is to have that address
};

struct Import {
  StateChange change;
  std::vector<Error> refusals;  // why some strays stay strays
};

// The last goal that a stray's node accepted for it.
using GoalOf = std::function<wire::Goal(const Stray&)>;

// What state must record to own strays, and the strays that they use. Records are made from the nodes' goals and never
// from the manifest, so the next plan shows the true difference. Lifecycles, outputs and checks are the manifest's.
// Throws "not_found", "bad_address" and "cannot_import".
Import plan_import(const ImportRequest& request, const Manifest& manifest, const FleetState& state,
                   const Observed& observed, const providers::Registry& kinds, const GoalOf& goal_of);

}  // namespace space::planner
