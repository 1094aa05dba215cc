#include <algorithm>
#include <span>
#include <utility>

#include "planner/audit/audit_log.hpp"
#include "server/api/routes.hpp"

namespace space::server {
namespace {

Reply list_refusals(Databases& databases, const Request& request) {
  const std::string& fleet = request.parameters["fleet"].as_string();
  request.caller.require_fleet(fleet);
  const planner::AuditFilter filter{
      .fleet = fleet, .outcome = std::string(planner::kRefused), .limit = request.parameters["limit"].as_integer()};
  Json::Array items;
  databases.with_session([&](planner::Session& session) {
    planner::read_audit(session, filter, [&](std::span<const planner::AuditRow> rows) {
      for (const planner::AuditRow& row : rows) items.push_back(planner::json_of(row));
    });
  });
  std::ranges::reverse(items);
  return {.body = Json::object({{"items", std::move(items)}, {"next", nullptr}})};
}

}  // namespace

void add_audit_routes(Routes& routes) {
  routes.add("listRefusals", [databases = routes.services().databases](const Request& request) {
    return list_refusals(*databases, request);
  });
}

}  // namespace space::server
