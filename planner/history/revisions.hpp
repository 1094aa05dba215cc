#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/history/fleet_facts.hpp"
#include "planner/history/origin.hpp"
#include "planner/state/database.hpp"

// What each apply leaves behind. Reading takes no lock.
namespace space::planner {

// What an apply says of itself before its first step.
struct Intent {
  std::string command;  // "apply", "destroy", or one with no plan, such as "import"
  bool saved_plan = false;
  Origin origin;
  Json summary;  // the JSON plan's
  SPACE_FIELDS(command, saved_plan, origin, summary)
};

// With sensitive values masked.
struct RecordedPlan {
  Json report;
  std::string text;
  SPACE_FIELDS(report, text)
};

struct Revision {
  int64_t number = 0;
  std::string author;
  std::string started_at;  // these two in RFC 3339, by the database's clock
  std::string finished_at;
  std::string outcome;  // as recorded, or else "running" or "killed"
  Intent intent;
};

struct FleetSummary {
  std::string name;
  int64_t resources = 0;
  Revision latest;
  Origin origin;  // of the latest revision that has one
};

// Where a fleet was applied from before.
struct Precedent {
  std::optional<Origin> last;  // of the last apply
  std::string commit;          // of the last apply that had one, with or without changes
  int64_t commit_revision = 0;
  FleetFacts facts;
};

// Comes right after LockedFleet::begin_revision().
void record_intent(LockedFleet& locked, const std::string& fleet, int64_t revision, const Intent& intent,
                   const RecordedPlan& plan);
// The same for a command that has no plan.
void record_command(LockedFleet& locked, const std::string& fleet, int64_t revision, const std::string& command);

// Oldest first.
std::vector<Revision> read_revisions(Database& database, const std::string& fleet);
std::optional<RecordedPlan> read_recorded_plan(Database& database, const std::string& fleet, int64_t revision);
// Up to the state's revision, so that it belongs to the same snapshot.
Precedent read_precedent(Database& database, const FleetState& state);
// By name.
std::vector<FleetSummary> read_fleets(Database& database);

}  // namespace space::planner
