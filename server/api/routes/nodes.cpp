#include <ctime>

#include "planner/cluster/join_tokens.hpp"
#include "planner/failover/failovers.hpp"
#include "planner/mending/drain_state.hpp"
#include "server/api/metrics.hpp"
#include "server/api/routes.hpp"
#include "server/api/server.hpp"
#include "server/runtime/standing.hpp"

namespace space::server {
namespace {

using planner::Query;
using planner::Session;

constexpr Metric kNodes{"space_nodes", "Nodes that have joined, by state and status."};
constexpr Metric kInfo{"space_node_info", "1 for each node that has joined and is not removed."};
constexpr Metric kSilence{"space_node_silent_seconds", "Time since a node's last heartbeat."};
constexpr Metric kExpiry{"space_node_certificate_expiry_seconds", "Time until a node's certificate expires."};
constexpr Metric kStoreFree{"space_node_store_free_bytes", "Free space in a node's store."};

const std::string& node_in(const Request& request) { return request.parameters["node"].as_string(); }

std::vector<Gauge> node_gauges(Databases& databases, const Caller& caller) {
  std::vector<planner::Member> members;
  if (caller.sees_all()) databases.read([&](const Query& query) { members = planner::read_members(query); });
  std::vector<Gauge> gauges;
  // An alert on silent nodes needs its series before there is one.
  std::map<Labels, double> counts;
  if (!members.empty()) {
    for (const char* status : {"ready", "silent"}) counts[{{"state", "active"}, {"status", status}}] = 0;
  }
  for (const planner::Member& member : members) {
    const std::string state(name_of(member.standing));
    ++counts[{{"state", state}, {"status", std::string(status_of(member))}}];
    if (member.standing == planner::Standing::kRemoved) continue;
    const Labels node = {{"node", member.name}};
    gauges.push_back({kInfo, {{"node", member.name}, {"state", state}, {"version", member.info.version}}, 1});
    gauges.push_back({kSilence, node, static_cast<double>(member.silent_for) / 1000});
    gauges.push_back({kExpiry, node, static_cast<double>(member.certificate_until - std::time(nullptr))});
    gauges.push_back({kStoreFree, node, static_cast<double>(member.info.store_free.count())});
  }
  for (const auto& [labels, count] : counts) gauges.push_back({kNodes, labels, count});
  return gauges;
}

Json drain_of(Session& session, const Request& request) {
  session.read([&](const Query& query) { member_named(query, node_in(request)); });
  return to_json(planner::drain_progress(session, node_in(request)));
}

Json start_drain(Session& session, const Request& request) {
  session.read([&](const Query& query) { member_named(query, node_in(request)); });
  planner::start_drain(
      session, node_in(request),
      {.force = request.body["force"].as_bool(), .idle_for = request.body["idle_seconds"].as_integer()});
  return to_json(planner::drain_progress(session, node_in(request)));
}

Json removal_of(Session& session, const Request& request) {
  planner::Removal removal;
  session.read([&](const Query& query) {
    member_named(query, node_in(request));
    removal = planner::read_removal(query, node_in(request));
  });
  return to_json(removal);
}

Json list_join_tokens(Session& session, const Request& /*request*/) {
  Json items;
  session.read([&](const Query& query) { items = to_json(planner::list_join_tokens(query)); });
  return Json::object({{"items", items}});
}

Json revoke_join_token(Session& session, const Request& request) {
  planner::JoinTokenEntry entry;
  session.write(
      [&](const Query& query) { entry = planner::revoke_join_token(query, request.parameters["id"].as_string()); });
  return to_json(entry);
}

}  // namespace

void add_nodes_routes(Routes& routes) {
  const Services services = routes.services();
  const auto add = [&](std::string_view id, std::function<Json(Session&, const Request&)> work, int status = 200) {
    routes.add(id, [services, status, work = std::move(work)](const Request& request) {
      if (!request.caller.sees_all()) {
        throw Error("forbidden", "nodes serve every fleet, and this token is limited to some fleets or pools");
      }
      Reply reply{.status = status};
      services.databases->with_session([&](Session& session) { reply.body = work(session, request); });
      return reply;
    });
  };
  add("listNodes", [services](Session& session, const Request& /*request*/) {
    const Nodes::Locate& own = services.options->locate_nodes;
    return Json::object({{"items", to_json(list_nodes(session, own ? own() : std::vector<wire::Endpoint>()))}});
  });
  for (const auto& [id, is_cordoned] : {std::pair("cordonNode", true), {"uncordonNode", false}}) {
    add(id, [cordon = is_cordoned](Session& session, const Request& request) {
      return to_json(set_cordoned(session, node_in(request), cordon));
    });
  }
  add("drainNode", start_drain);
  add("getDrain", drain_of);
  add("removeNode", [](Session& session, const Request& request) {
    return to_json(remove_node(session, node_in(request), request.parameters["force"].as_bool()));
  });
  add("getRemoval", removal_of);
  const auto make_token = [services](Session& session, const Request& request) {
    return to_json(planner::make_join_token(session, services.options->keys(), request.change_id,
                                            from_json<planner::JoinTerms>(request.body), request.caller.token_id));
  };
  add("createJoinToken", make_token, 201);
  add("listJoinTokens", list_join_tokens);
  add("revokeJoinToken", revoke_join_token);
  services.metrics->add_gauges([services](const Caller& caller) { return node_gauges(*services.databases, caller); });
}

}  // namespace space::server
