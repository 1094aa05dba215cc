#include <algorithm>
#include <memory>

#include "planner/run/value_edit.hpp"
#include "server/api/routes.hpp"
#include "server/api/server.hpp"
#include "server/runtime/fleet_plane.hpp"
#include "server/runtime/log_audience.hpp"
#include "server/runtime/turns.hpp"

namespace space::server {
namespace {

// Each has a database connection of its own.
constexpr size_t kMostAtOnce = 4;

Json list_values(const Installation& installation, const std::string& fleet, const Json& /*body*/) {
  planner::Database database(installation.databases->url());
  std::vector<planner::ListedValue> listed = planner::KnownValues(database, fleet).listed;
  std::erase_if(listed, [](const planner::ListedValue& value) { return value.scope == wire::Scope::kInstallation; });
  return Json::object({{"items", to_json(listed)}});
}

void commit(FleetPlane& plane, const std::string& fleet, const std::function<void(planner::Store&)>& work) {
  LogAudience log;
  const std::unique_ptr<planner::Delivery> delivery = plane.delivery(log);
  delivery->change(work);
  delivery->send_all();
  if (std::ranges::count(delivery->fleets_out_of_reach(), fleet) == 0) return;
  throw Error("not_delivered", "NOT IN FORCE: the fleet runs on another machine or SPACE_HOME than the server",
              "the database has it: run `space credential sync`, or an apply, where the fleet is applied");
}

Json edit_value(const Installation& installation, const std::string& fleet, const Json& body) {
  const planner::ValueScope scope{.pool = from_json<std::optional<std::string>>(body["pool"]),
                                  .sandbox = from_json<std::optional<std::string>>(body["sandbox"])};
  scope.check();
  const Json& value = body["value"];
  if (value.is_null() == (body["action"] == "set")) throw Error("usage", "`set` takes a value, and no other does");
  FleetPlane plane(installation, "");
  const planner::ValueEdit edit(plane.database(), fleet, scope, body["name"].as_string(),
                                [&](const auto& work) { commit(plane, fleet, work); });
  // Every node holds every value, so a token may not store any number of them.
  edit.require_known();
  if (value.is_null()) return to_json(body["action"] == "revoke" ? edit.revoke() : edit.unset());
  return to_json(
      edit.set(planner::value_for(edit.chosen().slot.name, value.as_string()), [&] { return plane.roster().any(); }));
}

// Each can undo a revocation and leaves no revision, which a pipeline's token must not be able to do.
void require_role(const Request& request) {
  if (request.body.is_null() || request.body["action"] == "revoke" || request.caller.has(Role::kAdmin)) return;
  throw Error("forbidden", "`set` and `unset` need the role admin", "use an admin's token of this fleet");
}

}  // namespace

void add_credentials_routes(Routes& routes) {
  const Services& services = routes.services();
  const Installation installation{services.databases, services.nodes, services.options->keys};
  const auto turns = std::make_shared<Turns>(kMostAtOnce, "calls on credentials");
  const auto add = [&](std::string_view name, Json (*work)(const Installation&, const std::string&, const Json&)) {
    routes.add(name, [installation, turns, work](const Request& request) {
      const std::string& fleet = request.parameters["fleet"].as_string();
      request.caller.require_fleet(fleet);
      require_role(request);
      const Undo turn = turns->take(fleet, Deadline(kLongestQueueing, request.stop));
      return Reply{.body = work(installation, fleet, request.body)};
    });
  };
  add("listCredentials", list_values);
  add("editCredential", edit_value);
}

}  // namespace space::server
