#pragma once

#include <deque>
#include <set>
#include <string>

#include "planner/manifest/expressions.hpp"
#include "planner/manifest/modules.hpp"
#include "planner/manifest/name_advice.hpp"
#include "planner/manifest/outputs.hpp"
#include "planner/manifest/resources.hpp"
#include "planner/manifest/sources.hpp"
#include "planner/manifest/trail.hpp"
#include "planner/manifest/variables.hpp"

namespace space::planner {

// All that one load knows. Variables, outputs and resources may name each other in any order and across modules, so
// each is worked out when it is first needed, and kept.
struct Evaluation {
  const providers::Registry& kinds;
  FleetFiles& files;
  OutsideSources& sources;
  std::string fleet;
  std::deque<Module> modules;  // the root comes first

  Evaluator evaluator;
  Trail trail;
  NameAdvice advice;
  std::set<std::string> checks_made;
  Variables variables{*this};
  Outputs outputs{*this};
  Resources resources{*this};
};

}  // namespace space::planner
