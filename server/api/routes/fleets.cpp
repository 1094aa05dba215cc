#include <algorithm>
#include <memory>
#include <thread>
#include <utility>

#include "planner/history/mends.hpp"
#include "planner/run/views.hpp"
#include "server/api/errors.hpp"
#include "server/api/routes.hpp"
#include "server/api/server.hpp"
#include "server/runtime/fleet_reads.hpp"
#include "server/runtime/fleet_run.hpp"
#include "server/runtime/fleet_uploads.hpp"
#include "server/runtime/tokens.hpp"
#include "server/runtime/turns.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/log_json.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::server {
namespace {

// Each has a database connection of its own, and may hold a large manifest. Applies are apart, since they may wait for
// a lock.
constexpr size_t kMostApplies = 16;
constexpr size_t kMostReads = 8;
// Often enough for a terminal's progress to be drawn by.
constexpr Duration kHeartbeat = 500ms;
constexpr Duration kTokenCheckEvery = 1s;

struct Fleets {
  Installation installation;
  Turns applies{kMostApplies, "applies"};
  Turns reads{kMostReads, "plans and reads of fleets"};
};

Undo take_turn(Turns& turns, const Request& request) {
  return turns.take(request.caller.token_id, Deadline(kLongestQueueing, request.stop));
}

std::string fleet_of(const Request& request) {
  const Json* given = request.parameters.find("fleet");
  const std::string fleet = given != nullptr ? given->as_string() : "";
  if (!providers::is_name(fleet)) throw Error("bad_request", in_quotes(fleet) + " is not the name of a fleet");
  request.caller.require_fleet(fleet);
  return fleet;
}

// `items` start after the cursor, which is the `key` of the last item of the page before.
Json page_of(Json::Array items, const Request& request, std::string_view key) {
  const auto limit = from_json<size_t>(request.parameters["limit"]);
  Json next;
  if (items.size() > limit) {
    items.resize(limit);
    const Json& last = items.back()[key];
    next = last.is_string() ? last : Json(last.dump());
  }
  return Json::object({{"items", std::move(items)}, {"next", std::move(next)}});
}

Json list_fleets(const Request& request, planner::Database& database) {
  const Json& cursor = request.parameters["cursor"];
  Json::Array items;
  for (const planner::FleetSummary& fleet : fleets_seen_by(request.caller, database)) {
    if (cursor.is_null() || fleet.name > cursor.as_string()) items.push_back(planner::fleet_json(fleet));
  }
  return page_of(std::move(items), request, "name");
}

// Of a list whose numbers fall.
int64_t cursor_of(const Request& request) {
  const Json& cursor = request.parameters["cursor"];
  const auto before = cursor.is_null() ? std::optional(INT64_MAX) : parse_integer(cursor.as_string());
  if (!before) throw Error("bad_request", "the cursor is not one that this list gave");
  return *before;
}

Json list_mends(const Request& request, planner::Database& database) {
  const std::vector<planner::MendRecord> mends = planner::read_mends(database.session(), fleet_of(request));
  const int64_t before = cursor_of(request);
  Json::Array items;
  for (const planner::MendRecord& mend : mends) {
    if (mend.number < before) items.push_back(to_json(mend));
  }
  return page_of(std::move(items), request, "number");
}

Json list_revisions(const Request& request, planner::Database& database) {
  std::vector<planner::Revision> revisions = planner::read_revisions(database, fleet_of(request));
  const int64_t before = cursor_of(request);
  std::ranges::reverse(revisions);
  Json::Array items;
  for (const planner::Revision& revision : revisions) {
    if (revision.number < before) items.push_back(planner::revision_json(revision));
  }
  return page_of(std::move(items), request, "revision");
}

planner::View view(const Request& request, const Installation& installation) {
  const Json& parameters = request.parameters;
  const planner::Form form{parameters["format"].as_string(), {.colour = parameters["colour"].as_bool()}};
  if (parameters["view"] == "resources") {
    const std::string fleet = fleet_of(request);
    FleetPlane plane(installation, planner::one_line(parameters["server"].as_string()));
    return planner::view_resources(plane, fleet, from_json<std::optional<std::string>>(parameters["address"]), form);
  }
  planner::Database database(installation.databases->url());
  if (parameters["view"] == "fleets") return planner::view_fleets(fleets_seen_by(request.caller, database), form);
  return planner::view_history(database, fleet_of(request), from_json<std::vector<int64_t>>(parameters["revision"]),
                               form);
}

// Why the token has ended, or nothing once `done` fires.
std::optional<Error> await_end_of_token(Databases& databases, const Caller& caller, const std::stop_token& done) {
  while (Deadline(1h, done).pause(kTokenCheckEvery)) {
    try {
      caller_of(databases, caller.token_id);
    } catch (const Error& error) {
      if (status_of(error) == 401) return error;
    }
  }
  return std::nullopt;
}

// The run has a thread of its own, so that a client who reads slowly, or has vanished, never holds up an apply.
void stream(const FleetRun& run, const Installation& installation, const Request& request, http::Exchange& exchange) {
  FleetEvents events;
  exchange.add_header("Cache-Control", "no-store");
  exchange.add_header("X-Accel-Buffering", "no");
  exchange.begin_stream(200, planner::kRunEventsType);
  std::jthread worker([&](const std::stop_token& stop) {
    const log::InRequest in_request(request.id);
    const Undo close([&] { events.close(); });
    try {
      run.carry_out(installation, events, stop);
    } catch (const std::exception& thrown) {
      const Error error = as_error(thrown);
      log::write(log::Level::kInfo, "a run failed", Json::object({{"code", error.code()}}));
      events.add("error", error_json(error, request.id).members());
    }
  });
  const std::jthread guard([&](const std::stop_token& done) {
    if (const auto end = await_end_of_token(*installation.databases, request.caller, done)) {
      events.tell_error(*end);
      worker.request_stop();
    }
  });
  const std::stop_callback on_leaving(exchange.abandoned(), [&] { worker.request_stop(); });
  while (const auto lines = events.take(kHeartbeat)) exchange.write(*lines);
}

}  // namespace

void add_fleets_routes(Routes& routes) {
  const Services& services = routes.services();
  const auto fleets = std::make_shared<Fleets>();
  fleets->installation = {services.databases, services.nodes, services.options->keys};

  const auto add_read = [&](std::string_view name, std::function<Json(const Request&, const Installation&)> read) {
    routes.add(name, [fleets, read = std::move(read)](const Request& request) {
      const Undo turn = take_turn(fleets->reads, request);
      return Reply{.body = read(request, fleets->installation)};
    });
  };
  const auto add_query = [&](std::string_view name, Json (*query)(const Request&, planner::Database&)) {
    add_read(name, [query](const Request& request, const Installation& installation) {
      planner::Database database(installation.databases->url());
      return query(request, database);
    });
  };
  add_query("listFleets", list_fleets);
  add_query("listRevisions", list_revisions);
  add_query("listMends", list_mends);
  add_query("getFleet", [](const Request& request, planner::Database& database) {
    return fleet_graph_json(applied_state(database, fleet_of(request)));
  });
  add_query("getFooting", [](const Request& request, planner::Database& database) {
    return to_json(footing_of(database, fleet_of(request)));
  });
  add_query("getOutputs", [](const Request& request, planner::Database& database) {
    return Json::object({{"outputs", to_json(database.read(fleet_of(request)).outputs)}});
  });
  add_read("getDrift", [](const Request& request, const Installation& installation) {
    const std::string fleet = fleet_of(request);
    FleetPlane plane(installation, "");
    return fleet_drift_json(plane, applied_state(plane.database(), fleet));
  });
  add_read("getView", [](const Request& request, const Installation& installation) {
    return to_json(view(request, installation));
  });

  const auto add_run = [&](std::string_view name, RunType type) {
    routes.add_raw(name, [fleets, type](const Request& request, http::Exchange& exchange) {
      const std::string fleet = fleet_of(request);
      const Undo turn = take_turn(type == RunType::kApply ? fleets->applies : fleets->reads, request);
      const FleetRun run(type, fleet, exchange.read_body(planner::kLargestRunRequest.count()), request.caller);
      // Its turn and its body may have been long in coming.
      caller_of(*fleets->installation.databases, request.caller.token_id);
      stream(run, fleets->installation, request, exchange);
    });
  };
  add_run("planFleet", RunType::kPlan);
  add_run("findDrift", RunType::kDrift);
  add_run("applyFleet", RunType::kApply);
  routes.add_raw("uploadFile", [fleets](const Request& request, http::Exchange& exchange) {
    take_upload(fleets->installation, fleet_of(request), request.parameters["digest"].as_string(),
                [&](std::span<char> buffer) { return exchange.read_some(buffer); });
  });
}

}  // namespace space::server
