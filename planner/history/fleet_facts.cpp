#include "planner/history/fleet_facts.hpp"

#include "planner/state/migrations.hpp"

namespace space::planner {

FleetFacts read_fleet_facts(const Query& query, const std::string& fleet) {
  if (!has_credential_tables(query)) return {};
  const auto rows = query("SELECT facts FROM space.fleet_facts WHERE fleet = $1", {fleet});
  return rows.empty() ? FleetFacts() : from_json<FleetFacts>(Json::parse(rows[0][0]));
}

void record_fleet_facts(LockedFleet& locked, const std::string& fleet, const FleetFacts& facts) {
  locked.write_locked([&](const Query& query) {
    query(
        "INSERT INTO space.fleet_facts VALUES ($1, $2::json) ON CONFLICT (fleet) DO UPDATE SET facts = excluded.facts",
        {fleet, to_json(facts).dump()});
  });
}

}  // namespace space::planner
