#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "planner/report/drift.hpp"
#include "planner/report/style.hpp"

namespace space::planner {

// What each form of the report is drawn from.
struct DriftReport {
  const Drift* drift = nullptr;
  const Manifest* manifest = nullptr;
  const FleetState* state = nullptr;
  std::string installation;  // its name
};

std::string drift_text(const DriftReport& report, Style style);
Json drift_json(const DriftReport& report);
// Short enough for a comment on GitHub, however many findings there are.
std::string drift_markdown(const DriftReport& report);
// One page that needs no other file and runs no script.
std::string drift_html(const DriftReport& report);

// Findings that say the same of the instances of one block. They may differ in their ids and details.
struct FindingGroup {
  std::vector<const Finding*> findings;
  std::string name;  // "sandbox.dev[3]" for one, "sandbox.dev[*]" for more

  const Finding& first() const { return *findings.front(); }
};

// In the order of the findings.
std::vector<FindingGroup> group_findings(const Drift& drift);
// "sandbox.dev" for "sandbox.dev[3]".
std::string_view block_of(std::string_view address);

inline constexpr std::array kDriftTypes{DriftType::kReality, DriftType::kStray, DriftType::kManifest,
                                        DriftType::kSilent};
std::string_view heading_of(DriftType type);
inline constexpr std::string_view kRecoveriesHeading = "Recovered from a crash";
// "its disk" or "the snapshot ID".
std::string source_of(const Recovered& recovery);
// One sentence or two.
std::string verdict_text(const DriftReport& report);

}  // namespace space::planner
