#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "planner/state/database.hpp"
#include "support/base/codec.hpp"

namespace space::planner {

// What applies say of a fleet besides its resources and revisions.
struct FleetFacts {
  // An apply that finds nothing to change makes no revision. If it comes from a commit, as after the revert of a change
  // that was never applied, it counts here.
  int64_t confirmations = 0;
  std::string confirmed_commit;  // of the last of those that was not behind
  int64_t confirmed_revision = 0;
  // As Manifest::given_secrets. Nothing until an apply of this release has run to its end.
  std::optional<std::map<std::string, std::string>> given_secrets;
  SPACE_FIELDS(confirmations, confirmed_commit, confirmed_revision, given_secrets)
  bool operator==(const FleetFacts&) const = default;
};

FleetFacts read_fleet_facts(const Query& query, const std::string& fleet);
void record_fleet_facts(LockedFleet& locked, const std::string& fleet, const FleetFacts& facts);

}  // namespace space::planner
