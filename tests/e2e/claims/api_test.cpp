#include <fmt/core.h>

#include <set>

#include "support/base/guarded.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/claims/fixtures.hpp"

namespace space::test {
namespace {

void check_life(const Api& api) {
  const ApiReply reply = api.call("POST", "/v1/sandboxes", wish(R"("labels": {"job": "it's 7"})"));
  REQUIRE(reply.status == 201);
  const Json made = reply.json();
  const std::string id = made["id"].as_string();
  CHECK(id.size() <= 63);
  CHECK(id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos);
  CHECK(made["warm"] == true);
  CHECK(made["cold_reason"].is_null());
  CHECK(made["pool"] == "pool.agents");
  CHECK(made["state"] == "running");
  CHECK(made["labels"]["job"] == "it's 7");
  CHECK(made["memory_bytes"] == 128 << 20);
  CHECK(api.checked("GET", path_of(id)) == made);

  const Json extended = api.checked("POST", path_of(id) + "/extend", Json::object({{"ttl_seconds", 7200}}));
  CHECK(extended["expires_at"].as_string() > made["expires_at"].as_string());
  for (int repeat = 0; repeat < 2; ++repeat) CHECK(api.checked("POST", path_of(id) + "/pause")["state"] == "paused");
  CHECK(listed_ids(api, "?state=paused") == Lines{id});
  CHECK(api.checked("POST", path_of(id) + "/resume") == extended);

  CHECK(api.call("DELETE", path_of(id)).status == 204);
  CHECK(api.call("GET", path_of(id)).code() == "not_found");
  CHECK(api.call("DELETE", path_of(id)).status == 404);
  CHECK(listed_ids(api).empty());
}

void check_env_is_kept_secret(const Home& home, const Api& api) {
  const ApiReply reply =
      api.call("POST", "/v1/sandboxes", wish(R"("env": {"KEY": "callers-secret"})"), {{"Idempotency-Key", "one"}});
  const std::string id = reply.json()["id"].as_string();
  std::string seen = reply.body + api.call("GET", path_of(id)).body + api.call("GET", "/v1/sandboxes").body;
  seen += api.call("POST", "/v1/sandboxes", wish(R"("env": {"KEY": "callers-secret", "no name": "x"})")).body;
  for (const std::string& table : sql(home, "SELECT tablename FROM pg_tables WHERE schemaname = 'space'")) {
    for (const std::string& row : sql(home, fmt::format("SELECT t::text FROM space.{} AS t", table))) seen += row;
  }
  CHECK_THAT(seen + home.server_log() + home.agent_log(), !contains("callers-secret"));
  api.checked("DELETE", path_of(id));
}

void check_refusals(const Api& api) {
  const auto refusal = [&](std::string_view members) {
    const ApiReply reply = api.call("POST", "/v1/sandboxes", wish(members));
    return fmt::format("{} {}", reply.status, reply.status == 201 ? "" : reply.json()["error"]["cause"].as_string());
  };
  CHECK(refusal(R"("pool": "nobody")") == "404 fleet test has no pool.nobody");
  CHECK(refusal(R"("fleet": "x'; DROP TABLE y")") == "404 fleet x'; DROP TABLE y has no pool.agents");
  CHECK(refusal(R"("pool": "sandbox.dev")") == "400 \"sandbox.dev\" is not a pool's name or address");
  CHECK_THAT(refusal(R"("ttl_seconds": 0)"), contains("400 "));
  CHECK(refusal(fmt::format(R"("env": {{"A": "{0}", "B": "{0}", "C": "{0}"}})", std::string(60'000, 'x'))) ==
        "413 env is larger than the limit of 128KiB");

  const auto allowing = [&](std::string_view rule) {
    return refusal(fmt::format(R"("egress": {{"allow": [{}]}})", rule));
  };
  CHECK(allowing(R"("other.test")") == "403 the pool's egress does not allow other.test");
  CHECK(allowing(R"("*.test")") == "403 the pool's egress does not allow *.test");
  CHECK(allowing(R"({"host": "api.test", "methods": ["get", "POST"]})") ==
        "403 the pool's egress does not allow POST on api.test");
  CHECK_THAT(allowing(R"("not a host")"), contains("400 egress.allow[0]: "));
  CHECK_THAT(api.call("POST", "/v1/sandboxes", wish(R"("egress": {"deny": ["192.0.2.1"]})")).body,
             contains("is an address") && !contains("upstream"));
  for (const char* key : {"upstream", "ca", "range", "credential", "protocol"}) {
    CHECK_THAT(allowing(fmt::format(R"({{"host": "api.test", "{}": "x"}})", key)), contains("400 "));
  }
  const std::string long_rule = fmt::format(R"({{"host": "api.test", "paths": ["/{}"]}})", std::string(1000, 'x'));
  CHECK(allowing(join(Lines(66, long_rule), ", ")) == "413 the paths of egress are larger than the limit of 64KiB");
  CHECK(listed_ids(api).empty());

  const Json narrowed = api.checked("POST", "/v1/sandboxes", wish(R"("egress": {"allow": ["API.test:443"]})"));
  CHECK(narrowed["egress"] == Json::parse(R"({"allow": [{"host": "api.test", "port": [443]}], "deny": []})"));
}

TEST_CASE("a sandbox is claimed, extended, paused, resumed and deleted, and a bad request makes none") {
  const Home home(without_vms());
  home.apply(with_pool("egress: api", "egress: {api: {allow: [{host: api.test, methods: [GET]}]}}"));
  const Api api(home, {"--role", "run"});
  check_life(api);
  check_env_is_kept_secret(home, api);
  check_refusals(api);
}

TEST_CASE("two servers under a race hand out exactly a pool's max, and a delete frees a seat") {
  Home home(without_vms());
  home.apply(with_pool("warm: 0, max: 5"));
  const Api api(home);
  const Api other(start_server_copy(home).url, api.ca(), api.token());
  Guarded<std::multiset<std::string>> outcomes;
  in_parallel(24, [&](int number) {
    const ApiReply reply = (number % 2 == 0 ? api : other).call("POST", "/v1/sandboxes", wish());
    outcomes.lock()->insert(reply.status == 201 ? reply.json()["cold_reason"].as_string()
                                                : fmt::format("{} {}", reply.status, reply.code()));
  });
  CHECK(outcomes.lock()->count("pool_empty") == 5);
  CHECK(outcomes.lock()->count("429 pool_full") == 19);
  CHECK(api.call("POST", "/v1/sandboxes", wish()).json()["error"]["retryable"] == true);

  other.checked("DELETE", path_of(listed_ids(api).at(0)));
  CHECK(api.call("POST", "/v1/sandboxes", wish()).status == 201);
  home.apply(with_pool("warm: 0, max: 4"));
  api.checked("DELETE", path_of(listed_ids(api).at(0)));
  CHECK(api.call("POST", "/v1/sandboxes", wish()).status == 429);
}

void check_pages(const Api& api, const Lines& ids) {
  const Json first = api.checked("GET", "/v1/sandboxes?pool=agents&limit=2");
  api.checked("DELETE", path_of(ids[0]));
  const std::string late = claim(api);
  const std::string rest = "?pool=agents&limit=3&cursor=" + first["next"].as_string();
  CHECK(listed_ids(api, rest) == Lines{ids[2], ids[3], late});
  CHECK(api.checked("GET", "/v1/sandboxes" + rest)["next"].is_null());
  CHECK(api.call("GET", "/v1/sandboxes?cursor=nonsense").status == 400);
}

TEST_CASE("lists filter and page, a token sees only its own, and a declared sandbox is only read") {
  Home home(without_vms());
  home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}}}
    pools: {agents: {template: tiny}, builds: {template: tiny}}
    sandboxes: {dev: {template: tiny}})");
  const Api api(home);
  Lines ids;
  for (const char* labels : {R"({"team": "a", "x": "1=2"})", R"({"team": "a"})", R"({"team": "b"})", "{}"}) {
    ids.push_back(claim(api, fmt::format(R"("labels": {})", labels)));
  }
  const std::string build = claim(api, R"("pool": "pool.builds")");
  CHECK(listed_ids(api, "?pool=agents&fleet=test&state=running&state=paused") == ids);
  CHECK(listed_ids(api, "?label=team%3Da") == Lines{ids[0], ids[1]});
  CHECK(listed_ids(api, "?label=team%3Da&label=x%3D1%3D2") == Lines{ids[0]});
  CHECK(listed_ids(api, "?fleet=other").empty());

  const std::string dev = home.sandbox("sandbox.dev")["id"].as_string();
  CHECK(api.checked("GET", path_of(dev))["address"] == "sandbox.dev");
  CHECK(listed_ids(api, "?fleet=test&address=sandbox.dev") == Lines{dev});
  CHECK(api.call("DELETE", path_of(dev)).code() == "declared");
  CHECK(api.call("POST", path_of(dev) + "/pause").status == 409);
  CHECK(api.call("GET", path_of(pool_of(api)["id"].as_string())).status == 404);

  const Api builder(home, {"--role", "run", "--fleet", "test", "--pool", "builds"});
  CHECK(listed_ids(builder) == Lines{build});
  CHECK(builder.checked("GET", "/v1/pools")["items"].items().size() == 1);
  CHECK(builder.checked("GET", "/v1/fleets/test/sandboxes")["items"].items().size() == 1);
  const Api stranger(home, {"--role", "run", "--fleet", "other"});
  CHECK(listed_ids(stranger).empty());
  CHECK(stranger.call("GET", "/v1/fleets/test/sandboxes").status == 403);
  for (const Api* limited : {&builder, &stranger}) {
    CHECK(limited->call("POST", "/v1/sandboxes", wish()).status == 403);
    CHECK(limited->call("GET", path_of(dev)).status == 404);
    CHECK(limited->call("GET", path_of(ids[0])).status == 404);
    CHECK(limited->call("DELETE", path_of(ids[0])).status == 404);
  }
  CHECK(Api(home, {"--role", "read"}).call("POST", "/v1/sandboxes", wish()).status == 403);
  check_pages(api, ids);

  const Json here = home.json({"ls"});
  CHECK(here.items().size() == 6);
  CHECK(home.sandbox("pool.builds")["id"] == build);
  CHECK(home.sandbox("pool.builds")["claimed"] == true);
  const Json with_members = home.json({"ls", "--all"});
  home.environment().merge(api.environment());
  CHECK(home.json({"ls"}) == here);
  CHECK(home.json({"ls", "--all"}) == with_members);
}

TEST_CASE("demand sizes a pool between its min and max, which shows in its level and is no drift") {
  const Home home(without_vms());
  home.apply(with_pool("warm: {min: 1, max: 3}, max: 20"));
  const Api api(home);
  CHECK(pool_of(api)["target"] == 1);
  in_parallel(8, [&](int) { claim(api); });
  const Json pool = pool_of(api);
  CHECK(pool["warm"] == Json::parse(R"({"min": 1, "max": 3})"));
  CHECK(pool["target"] == 3);
  CHECK(pool["claimed"] == 8);
  CHECK_THAT(api.call("GET", "/metrics").body,
             contains("space_pool_claimed{fleet=\"test\",pool=\"pool.agents\"} 8\n") &&
                 contains("space_pool_ready{fleet=\"test\",pool=\"pool.agents\"} 3\n"));
  check_in_step(home);

  home.apply(with_pool("warm: 2, max: 20"));
  home.write_manifest(with_pool("warm: {min: 2, max: 2}, max: 20"));
  check_in_step(home);
  for (const auto& [keys, message] :
       {std::pair("warm: {min: 3, max: 2}", "the min of warm is 3, which is above its max of 2"),
        std::pair("warm: {min: 1, max: 9}, max: 5", "warm is up to 9, which is above the max of 5"),
        std::pair("warm: {min: 1}", "max")}) {
    home.write_manifest(with_pool(keys));
    const Finished refused = home.space({"validate"});
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.err, contains(message));
  }
}

}  // namespace
}  // namespace space::test
