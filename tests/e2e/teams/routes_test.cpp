// Red must get the same answer about a thing of blue's as about one that does not exist, and must see the same of its
// own before and after blue has come.
#include <algorithm>
#include <map>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/teams/teams.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/replaced.hpp"

namespace space::test {
namespace {

// $fleet and $id stand for what it asks about.
struct Probe {
  std::string method;
  std::string target;
  std::string body;
  http::Headers headers;
};
using Probes = std::vector<Probe>;

// An operation that needs more than these gets a 400, which fails the test until it is given what it needs here.
const Json& body_for(const std::string& operation) {
  static const Json bodies = Json::parse(R"({
      "createSandbox": {"fleet": "$fleet", "pool": "jobs"}, "createToken": {"role": "read", "fleets": ["$fleet"]},
      "editCredential": {"action": "revoke", "name": "api"}, "extendSandbox": {"ttl_seconds": 1},
      "makeFolder": {"path": "/a"}, "moveFile": {"from": "/a", "to": "/b"}, "resizeCommand": {},
      "restoreSnapshot": {"snapshot_id": "$id"}, "signalCommand": {"signal": "SIGINT"},
      "startCommand": {"argv": ["true"]}, "createJoinToken": {}, "drainNode": {}})");
  return bodies[operation];
}

std::string value_for(const std::string& parameter) {
  const std::map<std::string, std::string> values = {
      {"fleet", "$fleet"}, {"id", "$id"},         {"sandbox_id", "$id"}, {"digest", crypto::digest_of("")},
      {"node", "local"},   {"operation", "ping"}, {"view", "resources"}, {"secret", std::string(48, 'a')}};
  return values.contains(parameter) ? values.at(parameter) : "1";
}

Probe probe_of(const Json& document, const std::string& path, std::string method, const Json& operation) {
  std::ranges::transform(method, method.begin(), toupper);
  const Json& body = body_for(operation["operationId"].as_string());
  Probe probe{.method = method, .target = path, .body = body.is_null() ? "" : body.dump()};
  Lines query;
  for (Json parameter : operation["parameters"].items()) {
    if (const Json* shared = parameter.find("$ref")) {
      parameter = document["components"]["parameters"][split(shared->as_string(), '/').back()];
    }
    const std::string& name = parameter["name"].as_string();
    const std::string value = value_for(name);
    if (parameter["in"] == "path") probe.target = replaced(probe.target, '{' + name + '}', value);
    if (parameter["in"] == "query" && (parameter["required"] == true || value.starts_with('$'))) {
      query.push_back(fmt::format("{}={}", name, value));
    }
  }
  if (!query.empty()) probe.target += '?' + join(query, "&");
  return probe;
}

// With `only_looks`, those that change nothing and call no guest.
Probes native_probes(const Api& api, bool only_looks) {
  Probes probes = {{"GET", "/v1/views/fleets"},
                   {"GET", "/v1/views/history?fleet=$fleet&revision=1"},
                   {"GET", "/v1/views/resources?fleet=red&address=$id"},
                   {"GET", "/v1/sandboxes?fleet=$fleet&address=sandbox.dev"},
                   {"GET", "/v1/sandboxes?pool=jobs"},
                   {"GET", "/v1/fleets/red/audit?sandbox=$id"},
                   {"GET", "/v1/snapshots"},
                   {"GET", "/v1/pools"}};
  const Json document = api.checked("GET", "/v1/openapi.json");
  for (const auto& [path, methods] : document["paths"].members()) {
    for (const auto& [method, operation] : methods.members()) {
      if (only_looks && (method != "get" || operation["x-role"] == "run")) continue;
      probes.push_back(probe_of(document, path, method, operation));
    }
  }
  return probes;
}

// The face has no document. Of its calls on a guest, which share their admission, these are one of each form.
Probes e2b_probes(const Team& team) {
  Probes probes = {{"GET", "/v2/sandboxes"},
                   {"GET", "/snapshots"},
                   {"GET", "/snapshots?sandboxID=$id"},
                   {"GET", "/sandboxes/$id"},
                   {"GET", "/templates/aliases/$id"},
                   {"GET", "/templates/aliases/$fleet-start"},
                   {"GET", "/sandboxes/$id/metrics"},
                   {"POST", "/sandboxes", R"({"templateID": "$id"})"},
                   {"POST", "/v2/sandboxes", R"({"templateID": "$fleet-start"})"},
                   {"POST", "/sandboxes/$id/connect", "{}"},
                   {"POST", "/sandboxes/$id/timeout", R"({"timeout": 1})"},
                   {"POST", "/sandboxes/$id/pause"},
                   {"POST", "/sandboxes/$id/fork"},
                   {"POST", "/sandboxes/$id/snapshots"},
                   {"DELETE", "/sandboxes/$id"},
                   {"DELETE", "/templates/$id"},
                   {"GET", "/health"},
                   {"GET", "/files?path=/etc/motd"},
                   {"POST", "/filesystem.Filesystem/Stat", "{}"},
                   {"POST", "/process.Process/Start", "{}"},
                   {"GET", "/contexts"},
                   {"POST", "/execute", "{}"}};
  for (Probe& probe : probes) {
    probe.headers = {{"X-API-Key", team.api.token()},
                     {"E2b-Sandbox-Id", "$id"},
                     {"X-Access-Token", team.e2b_sandbox["envdAccessToken"].as_string()},
                     {"E2B-Traffic-Access-Token", team.e2b_sandbox["trafficAccessToken"].as_string()}};
  }
  return probes;
}

std::string answer(const Api& api, const Probe& probe, const std::string& fleet, const std::string& id) {
  const auto filled = [&](const std::string& text) { return replaced(replaced(text, "$fleet", fleet), "$id", id); };
  http::Request request{.method = probe.method, .target = filled(probe.target), .body = filled(probe.body)};
  for (const auto& [name, value] : probe.headers) request.headers[name] = filled(value);
  if (!probe.body.empty()) request.headers["Content-Type"] = "application/json";
  const ApiReply reply = api.send(request);
  return std::to_string(reply.status) + ' ' + replaced(reply.body, reply.headers.at("x-request-id"), "");
}

void check_hidden(const Teams& teams, const Probe& probe) {
  const Team& blue = teams.blue();
  const bool takes_id = (probe.target + probe.body).find("$id") != std::string::npos || !probe.headers.empty();
  for (const std::string& id : takes_id ? blue.ids : Lines{blue.claim}) {
    INFO(probe.method << " " << probe.target << " with " << id);
    const std::string of_blue = answer(teams.red().api, probe, blue.name, id);
    const std::string of_nobody = answer(teams.red().api, probe, kNobody, decoy_of(id));
    CHECK(replaced(replaced(of_blue, id, decoy_of(id)), blue.name, kNobody) == of_nobody);
    CHECK_THAT(of_nobody.substr(0, 3), !contains("400") && !contains("500"));
    // A snapshot's decoy, which red itself has sent, starts with its sandbox's id.
    check_shows_nothing_of(blue, replaced(of_nobody, decoy_of(id), ""));
  }
}

// All that a team can look at, by the request.
std::map<std::string, std::string> view_of(const Team& team) {
  Probes probes = native_probes(team.api, true);
  const Probes lists = e2b_probes(team);
  probes.insert(probes.end(), lists.begin(), lists.begin() + 2);
  std::map<std::string, std::string> view;
  for (const Probe& probe : probes) view[probe.target] = answer(team.api, probe, team.name, team.claim);
  view["/metrics, with no token"] = answer(Api(team.api.url(), team.api.ca(), ""), {"GET", "/metrics"}, "", "");
  return view;
}

void check_same(const std::map<std::string, std::string>& before, const Team& team) {
  for (const auto& [target, now] : view_of(team)) {
    INFO(target << " for " << team.name);
    CHECK(now == before.at(target));
  }
}

void check_routes(Teams& teams) {
  const Team& red = teams.red();
  const auto red_alone = view_of(red);
  CHECK_THAT(red_alone.at("/metrics"), contains(R"(space_pool_claimed{fleet="red",pool="pool.jobs"} 2)"));
  teams.add_blue();
  const auto blue_at_first = view_of(teams.blue());

  for (const Probe& probe : native_probes(red.api, false)) check_hidden(teams, probe);
  for (const Probe& probe : e2b_probes(red)) check_hidden(teams, probe);
  check_hidden(teams, {"POST", "/v1/sandboxes/" + red.claim + "/restore", R"({"snapshot_id": "$id"})"});

  check_same(red_alone, red);
  check_same(blue_at_first, teams.blue());
}

TEST_CASE("no route shows one team anything of another, or lets it change that") {
  Teams teams;

  check_routes(teams);

  CHECK_THAT(Api(teams.host(), {"--role", "read"}).call("GET", "/metrics").body,
             contains("space_http_requests_total") && contains(R"(fleet="blue")"));
  const std::string digest = crypto::digest_of(read_file(teams.host().fleet() / "blue/motd"));
  const auto upload = [&](const std::string& named) {
    return answer(teams.red().api, {"PUT", "/v1/fleets/red/uploads/$id"}, "", named);
  };
  CHECK(replaced(upload(digest), digest, decoy_of(digest)) == upload(decoy_of(digest)));
}

TEST_CASE("only a private installation keeps its totals from a scraper with no token") {
  Teams teams;
  Home& host = teams.host();
  const Api stranger(teams.red().api.url(), teams.red().api.ca(), "");
  CHECK(stranger.call("GET", "/metrics").body.empty());

  host.write("operator.yaml", replaced(read_file(host.fleet() / "operator.yaml"), "private: true", ""));
  host.environment()["SPACE_OPERATOR_FILE"] = host.fleet() / "operator.yaml";
  host.checked({"operator", "apply"});
  CHECK_THAT(stranger.call("GET", "/metrics").body, contains("space_http_requests_total"));
}

// Of an apply by red, with a template from that snapshot.
std::string refusal_to_build(Teams& teams, const std::string& snapshot) {
  teams.host().write("red/copy.yaml", "templates: {copy: {from: {snapshot: " + snapshot + "}}}");
  const Finished applied = teams.as(teams.red(), "red", {"apply", "--auto-approve"});
  fs::remove(teams.host().fleet() / "red/copy.yaml");
  CHECK(applied.exit_code == 1);
  return replaced(applied.err, snapshot, "ID");
}

TEST_CASE("slow: two teams' VMs have their own credentials, audit entries, snapshots, archives and keys") {
  Teams teams(Teams::Vms::kReal);

  check_routes(teams);

  const Team& red = teams.red();
  const Team& blue = teams.blue();
  CHECK_THAT(teams.world().site_log(),
             contains("login Bearer the-secret-of-red\n") && contains("login Bearer the-secret-of-blue\n"));
  const std::string audit = teams.checked(red, {"audit"});
  CHECK_THAT(audit, contains("good.test:443/login with credential.api") && contains("red.other.test"));
  check_shows_nothing_of(blue, audit);

  CHECK_THAT(teams.checked(red, {"plan"}), !contains("ther fleets"));
  const Json memory = Json::parse(teams.checked(red, {"plan", "--format", "json"}))["capacity"]["memory"];
  CHECK(memory["other_fleets"] == 0);
  CHECK(memory["capacity"].as_integer() > 0);

  const fs::path stray = teams.host().agent_data() / "store/sandbox-ofblue";
  run_checked({.argv = {"btrfs", "subvolume", "create", stray}}, 60s);
  CHECK_THAT(teams.checked(red, {"drift"}), contains("No drift"));
  check_shows_nothing_of(blue, red.api.checked("GET", "/v1/fleets/red/drift").dump());
  CHECK_THAT(teams.host().space({"drift", "red"}).out, contains("sandbox-ofblue"));

  CHECK_THAT(refusal_to_build(teams, blue.snapshot), contains("there is no snapshot ID"));
  CHECK_THAT(refusal_to_build(teams, decoy_of(blue.snapshot)), contains("there is no snapshot ID"));

  // Blue's key is revoked, which must not show in red's work.
  fs::remove("/srv/teams/blue/key");
  teams.checked(red, {"credential", "set", "api"}, "another-secret-of-red");
  teams.checked(red, {"suspend", "sandbox.dev"});
  const Finished applied = teams.as(red, "red", {"apply", "--auto-approve"});
  CHECK(applied.exit_code == 0);
  check_shows_nothing_of(blue, applied.out + applied.err);
  CHECK(teams.checked(red, {"exec", "sandbox.dev", "--", "cat", "/etc/motd"}) == "This sandbox belongs to team red.\n");
  teams.checked(red, {"exec", "sandbox.dev", "--", "wget", "-qO-", "https://good.test/login"});
  CHECK_THAT(teams.world().site_log(), contains("login Bearer another-secret-of-red\n"));
  for (const Team* team : {&red, &blue}) {
    const fs::path store = fs::path("/srv/teams") / team->name / "store";
    CHECK(list_folder(store / list_folder(store).at(0)) == Lines{team->name});
  }
}

}  // namespace
}  // namespace space::test
