#include <algorithm>
#include <span>
#include <utility>

#include "planner/audit/audit_log.hpp"
#include "planner/audit/collect.hpp"
#include "planner/audit/export.hpp"
#include "planner/audit/times.hpp"
#include "server/api/routes.hpp"
#include "server/runtime/chores.hpp"
#include "server/runtime/tokens.hpp"
#include "server/runtime/turns.hpp"
#include "support/base/log.hpp"

namespace space::server {
namespace {

constexpr size_t kMostExports = 4;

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

planner::AuditFilter filter_in(const Json& parameters) {
  const auto text = [&](std::string_view name) { return from_json<std::optional<std::string>>(parameters[name]); };
  const auto time = [&](std::string_view name) -> std::optional<int64_t> {
    const auto given = text(name);
    return given ? std::optional(planner::parse_time(*given, 0)) : std::nullopt;
  };
  return {.fleet = text("fleet"),
          .sandbox = text("sandbox"),
          .credential = text("credential"),
          .host = text("host"),
          .outcome = text("outcome"),
          .since = time("since"),
          .until = time("until"),
          .limit = from_json<std::optional<int64_t>>(parameters["limit"])};
}

void export_audit(Databases& databases, Turns& turns, const Request& request, http::Exchange& exchange) {
  request.caller.require_fleet(request.parameters["fleet"].as_string());
  const planner::AuditFilter filter = filter_in(request.parameters);
  const Undo turn = turns.take(request.caller.token_id, Deadline(kLongestQueueing, request.stop));
  // Its own, since it is held for as long as the client reads.
  planner::Session session(databases.url());
  planner::Export document(from_json<planner::ExportFormat>(request.parameters["format"]));
  exchange.add_header("Cache-Control", "no-store");
  exchange.begin_stream(200, "application/octet-stream");
  planner::read_audit(session, filter, [&](std::span<const planner::AuditRow> rows) {
    caller_of(databases, request.caller.token_id);  // throws once the token has ended
    exchange.write(document.add(rows));
  });
  if (const std::string end = document.finish(); !end.empty()) exchange.write(end);
}

void collect_audit(const Services& services, const std::string& node, const std::stop_token& stop) {
  const auto store = [&](const std::vector<planner::AuditRow>& rows) {
    services.databases->with_session([&](planner::Session& session) { planner::store_audit(session, rows); });
  };
  for (const std::string& warning : planner::collect_journals(node, until(stop, services.nodes->sender(node)), store)) {
    log::warning("{}", warning);
  }
}

}  // namespace

void add_audit_routes(Routes& routes) {
  routes.add("listRefusals", [databases = routes.services().databases](const Request& request) {
    return list_refusals(*databases, request);
  });
  const auto exports = std::make_shared<Turns>(kMostExports, "exports of the audit log");
  routes.add_raw("exportAudit",
                 [databases = routes.services().databases, exports](const Request& request, http::Exchange& exchange) {
                   export_audit(*databases, *exports, request, exchange);
                 });
  // A full journal stops a fleet's credentials, so its entries must not wait for a command.
  routes.every_node(1min, std::bind_front(collect_audit, routes.services()));
}

}  // namespace space::server
