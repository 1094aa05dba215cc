#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/fleet/access.hpp"
#include "planner/fleet/ruling.hpp"
#include "planner/manifest/manifest.hpp"

namespace space::planner {

// Resources that fail a check for one reason.
struct Culprit {
  Addresses addresses;
  Ruling ruling;       // for can_reach and cannot_reach
  int64_t amount = 0;  // for a limit: what they add to the total
};

struct CheckResult {
  const Check* check = nullptr;
  std::string place;
  int64_t total = 0;              // for a limit, in its unit
  std::vector<Culprit> culprits;  // for a limit, each block that it counts, largest first

  bool passed() const { return culprits.empty(); }
};

// The manifest's checks, on `fleet`, which is sorted by address. The results point into both.
std::vector<CheckResult> run_checks(const Manifest& manifest, std::span<const providers::Resource> fleet,
                                    const policy::Policy& operators = {});

// Whether a selector in a check's `from` counts a resource that it matches: a build only if it names templates.
bool is_checked(CheckType type, std::string_view selector_kind, std::string_view kind);

inline bool is_limit(CheckType type) { return type == CheckType::kMaxCount || type == CheckType::kMaxMemory; }

}  // namespace space::planner
