#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "planner/diff/plan.hpp"

namespace space::planner {

enum class DriftType {
  kReality,   // changed behind state's back
  kStray,     // on a node, and in no row
  kManifest,  // is ahead of what was applied
  kSilent,    // a node did not answer
};
constexpr auto enum_names(DriftType /*unused*/) { return std::array{"reality", "stray", "manifest", "silent"}; }

enum class DriftSeverity {
  kCritical,  // a sandbox's network is not confined as it was applied
  kHigh,      // something is down or lost, or cannot be seen
  kMedium,    // the fleet works, but not as it was applied
  kLow,       // nothing is broken
};
constexpr auto enum_names(DriftSeverity /*unused*/) { return std::array{"critical", "high", "medium", "low"}; }

// Its text holds no sensitive value. Much of it comes from users and guests.
struct Finding {
  DriftType type = DriftType::kReality;
  DriftSeverity severity = DriftSeverity::kLow;
  std::string code;
  std::string address;  // empty for what is no resource
  std::string id;
  std::string node;
  std::string subject;
  std::string expected;
  std::string observed;
  std::string detail;  // may run over several lines
  std::string fix;     // with commands between backticks
  SPACE_FIELDS(type, severity, code, address, id, node, subject, expected, observed, detail, fix)

  // Its address, or else what it is about: "node local", "output url".
  std::string name() const { return address.empty() ? subject : address; }
};

enum class Verdict { kClean, kDrifted, kUnknown, kInProgress };
constexpr auto enum_names(Verdict /*unused*/) { return std::array{"clean", "drifted", "unknown", "in_progress"}; }

// A sandbox's return from a crash. It is mended, so it is no drift.
struct Recovered {
  std::string address;
  std::string id;
  std::string node;
  std::string time;   // RFC 3339
  std::string cause;  // may run over several lines
  std::string from;   // "disk", or a snapshot's id
  SPACE_FIELDS(address, id, node, time, cause, from)
};

struct Drift {
  Verdict verdict = Verdict::kClean;
  std::vector<Finding> findings;      // by type, then the worst first, then by address
  std::vector<Recovered> recoveries;  // the newest first
};

// Both are pure. The first leaves out what only a manifest can tell.
Drift find_drift(const FleetState& state, const Observed& observed);
Drift find_drift(const Manifest& manifest, const FleetState& state, const Observed& observed,
                 const providers::Registry& kinds);

}  // namespace space::planner
