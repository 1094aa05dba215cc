#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/report/style.hpp"

namespace space::planner {

enum class DriftType {
  kReality,   // changed behind state's back
  kStray,     // on a node, and in no row
  kManifest,  // is ahead of what was applied
  kSilent,    // a node did not answer
};
constexpr auto enum_names(DriftType /*unused*/) { return std::array{"reality", "stray", "manifest", "silent"}; }

struct Finding {
  DriftType type = DriftType::kReality;
  std::string code;
  std::string address;
  std::string id;
  std::string node;
  std::string subject;
  std::string expected;
  std::string observed;
  std::string detail;
  std::string fix;
  SPACE_FIELDS(type, code, address, id, node, subject, expected, observed, detail, fix)
};

enum class Verdict { kClean, kDrifted, kUnknown, kInProgress };
constexpr auto enum_names(Verdict /*unused*/) { return std::array{"clean", "drifted", "unknown", "in_progress"}; }

struct Drift {
  Verdict verdict = Verdict::kClean;
  std::vector<Finding> findings;  // by type, then by address
};

// Pure.
Drift find_drift(const Manifest& manifest, const FleetState& state, const Observed& observed,
                 const providers::Registry& kinds);

std::string drift_text(const Drift& drift, const FleetState& state, const std::string& installation, Style style);
Json drift_json(const Drift& drift, const FleetState& state, const std::string& installation);

}  // namespace space::planner
