#include "planner/history/revisions.hpp"

#include <fmt/core.h>

#include "planner/state/migrations.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// A revision with no outcome runs only if it began under the lock that is held now.
constexpr const char* kRevisions = R"(
  SELECT number, author, to_char(started_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'),
         to_char(finished_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), outcome, origin,
         started_at >= (SELECT since FROM space.lock_holders WHERE fleet = $1)
  FROM space.revisions WHERE fleet = $1 AND number >= $2 ORDER BY number)";

int64_t number_in(const std::string& column) { return parse_integer(column).value(); }

Intent intent_in(const std::string& column) {
  return column.empty() ? Intent() : from_json<Intent>(Json::parse(column));
}

std::vector<Revision> revisions_from(const Query& query, const std::string& fleet, const std::string& first) {
  std::vector<Revision> revisions;
  for (const Row& row : query(kRevisions, {fleet, first})) {
    Revision& revision = revisions.emplace_back(Revision{.number = number_in(row[0]),
                                                         .author = row[1],
                                                         .started_at = row[2],
                                                         .finished_at = row[3],
                                                         .outcome = row[4],
                                                         .intent = intent_in(row[5])});
    if (revision.outcome.empty()) revision.outcome = row[6] == "t" && lock_holder(query, fleet) ? "running" : "killed";
  }
  return revisions;
}

// The number, the commit and the origin of the last revision that has something in a column.
std::vector<Row> last_with(const Query& query, std::string_view column, const std::string& fleet, int64_t up_to) {
  return query(fmt::format("SELECT number, git_commit, origin FROM space.revisions "
                           "WHERE fleet = $1 AND number <= $2 AND {} IS NOT NULL ORDER BY number DESC LIMIT 1",
                           column),
               {fleet, std::to_string(up_to)});
}

}  // namespace

void record_intent(LockedFleet& locked, const std::string& fleet, int64_t revision, const Intent& intent,
                   const RecordedPlan& plan) {
  const Origin& origin = intent.origin;
  // Written by hand, which spares a copy of a large report.
  const std::string stored = fmt::format(R"({{"report":{},"text":{}}})", plan.report.dump(), Json(plan.text).dump());
  locked.write_locked([&](const Query& query) {
    query(
        "UPDATE space.revisions SET git_commit = nullif($3, ''), dirty = nullif($4, 'null')::boolean, folder = $5, "
        "origin = $6::json, plan = $7::json WHERE fleet = $1 AND number = $2",
        {fleet, std::to_string(revision), origin.commit, to_json(origin.dirty).dump(), origin.folder,
         to_json(intent).dump(), stored});
  });
}

void record_command(LockedFleet& locked, const std::string& fleet, int64_t revision, const std::string& command) {
  locked.write_locked([&](const Query& query) {
    query("UPDATE space.revisions SET origin = $3::json WHERE fleet = $1 AND number = $2",
          {fleet, std::to_string(revision), to_json(Intent{.command = command}).dump()});
  });
}

std::vector<Revision> read_revisions(Database& database, const std::string& fleet) {
  std::vector<Revision> revisions;
  database.session().read([&](const Query& query) {
    if (has_tables(query)) revisions = revisions_from(query, fleet, "0");
  });
  return revisions;
}

std::optional<RecordedPlan> read_recorded_plan(Database& database, const std::string& fleet, int64_t revision) {
  std::optional<RecordedPlan> plan;
  database.session().read([&](const Query& query) {
    for (const Row& row :
         query("SELECT plan FROM space.revisions WHERE fleet = $1 AND number = $2 AND plan IS NOT NULL",
               {fleet, std::to_string(revision)})) {
      plan = from_json<RecordedPlan>(Json::parse(row[0]));
    }
  });
  return plan;
}

Precedent read_precedent(Database& database, const FleetState& state) {
  Precedent precedent;
  database.session().read([&](const Query& query) {
    precedent.facts = read_fleet_facts(query, state.fleet);
    if (state.revision == 0) return;
    for (const Row& row : last_with(query, "folder", state.fleet, state.revision)) {
      precedent.last = intent_in(row[2]).origin;
    }
    for (const Row& row : last_with(query, "git_commit", state.fleet, state.revision)) {
      precedent.commit_revision = number_in(row[0]);
      precedent.commit = row[1];
    }
  });
  if (const FleetFacts& facts = precedent.facts;
      !facts.confirmed_commit.empty() && facts.confirmed_revision >= precedent.commit_revision) {
    precedent.commit = facts.confirmed_commit;
    precedent.commit_revision = facts.confirmed_revision;
  }
  return precedent;
}

std::vector<FleetSummary> read_fleets(Database& database) {
  std::vector<FleetSummary> fleets;
  database.session().read([&](const Query& query) {
    if (!has_tables(query)) return;
    for (const Row& row : query("SELECT name, revision, (SELECT count(*) FROM space.resources WHERE fleet = name) "
                                "FROM space.fleets ORDER BY name COLLATE \"C\"",
                                {})) {
      FleetSummary& fleet = fleets.emplace_back(FleetSummary{.name = row[0], .resources = number_in(row[2])});
      for (Revision& latest : revisions_from(query, fleet.name, row[1])) fleet.latest = std::move(latest);
      for (const Row& last : last_with(query, "folder", fleet.name, number_in(row[1]))) {
        fleet.origin = intent_in(last[2]).origin;
      }
    }
  });
  return fleets;
}

}  // namespace space::planner
