#include <map>
#include <set>

#include "tests/e2e/server/fixtures.hpp"

namespace space::test {
namespace {

std::string id_of(const Api& api) { return api.checked("GET", "/v1/caller")["token_id"].as_string(); }

std::string filled(std::string path) {
  for (size_t start = path.find('{'); start != std::string::npos; start = path.find('{')) {
    path.replace(start, path.find('}') - start + 1, "1");
  }
  return path;
}

TEST_CASE("every operation refuses a missing token, a wrong one, and each role that does not cover its own") {
  const Served served;
  const std::map<std::string, std::set<std::string>> covers = {
      {"read", {"read"}}, {"run", {"read", "run"}}, {"plan", {"read", "plan"}}, {"apply", {"read", "plan", "apply"}}};
  const Json document = served.with_token("").checked("GET", "/v1/openapi.json");
  for (const auto& [role, covered] : covers) {
    const Api api = served.with_new_token(Json::object({{"role", role}}).dump());
    const Api nobody = served.with_token("");
    const Api stranger = served.with_token(api.token() + "0");
    for (const auto& [path, methods] : document["paths"].members()) {
      for (auto [method, operation] : methods.members()) {
        const std::string needed = operation["x-role"].as_string();
        if (needed == "none") continue;
        std::ranges::transform(method, method.begin(), toupper);
        INFO(method << " " << path << " as " << role);
        CHECK(verdict(nobody.call(method, filled(path))) == "401 unauthorized");
        CHECK(verdict(stranger.call(method, filled(path))) == "401 unauthorized");
        CHECK((api.call(method, filled(path)).status == 403) == !covered.contains(needed));
      }
    }
  }
}

TEST_CASE("a token is made, listed and revoked on the host or through the server, and is stored only as a hash") {
  Served served;
  Home& home = served.home;
  const bool through_server = GENERATE(false, true);
  if (through_server) home.environment().merge(served.admin.environment());

  const std::string out = home.checked({"token", "create", "--role", "run", "--name", "ci", "--fleet", "b", "--fleet",
                                        "a", "--pool", "p", "--pool", "module.m.pool.q", "--ttl", "2h"});
  const Api api = served.with_token(std::string(trim(out)));
  const std::string id = id_of(api);

  CHECK(out == api.token() + "\n");
  CHECK(api.checked("GET", "/v1/caller") == Json::parse(R"({"token_id": ")" + id + R"(", "name": "ci", "role": "run",
      "fleets": ["a", "b"], "pools": ["module.m.pool.q", "pool.p"]})"));
  CHECK(served.sql("SELECT expires_at - created_at FROM space.tokens WHERE name = 'ci'") == "02:00:00");
  CHECK_THAT(served.sql("SELECT json_agg(tokens) FROM space.tokens"), !contains(api.token().substr(6)));
  CHECK_THAT(home.checked({"token", "ls"}), contains(id) && contains("a,b") && !contains(api.token()));
  CHECK(home.json({"token", "ls"}).items().size() == 2);

  CHECK_THAT(home.space({"token", "revoke", api.token()}).err, contains("not its id") && !contains(api.token()));
  CHECK_THAT(home.space({"token", "revoke", "other"}).err, contains("no token with that id"));
  CHECK_THAT(home.space({"token", "create"}).err, contains("needs a role"));
  CHECK_THAT(home.space({"token", "create", "--role", "run", "--ttl", "0s"}).err, contains("between a second and"));
  CHECK_THAT(home.space({"token", "create", "--role", "run", "--pool", "sandbox.a"}).err, contains("is not a pool"));
  home.checked({"token", "revoke", id});
  CHECK(verdict(api.call("GET", "/v1/caller")) == "401 unauthorized");
  CHECK_THAT(home.checked({"token", "ls"}), contains("revoked"));

  served.sql("UPDATE space.tokens SET expires_at = now()");
  const ApiReply late = served.admin.call("GET", "/v1/caller");
  CHECK(verdict(late) == "401 token_expired");
  CHECK(late.headers.at("www-authenticate") == "Bearer");
}

TEST_CASE("an admin reaches and makes no token beyond its own scope or life, and its revocation ends those it made") {
  const Served served;
  const Api scoped = served.with_new_token(R"({"role": "admin", "fleets": ["a", "b"], "ttl_seconds": 3600})");
  const Api other = served.with_new_token(R"({"role": "read", "fleets": ["a", "c"]})");
  const auto make = [&](const Api& maker, const char* body) {
    return maker.call("POST", "/v1/tokens", Json::parse(body));
  };

  CHECK(verdict(make(scoped, R"({"role": "run", "fleets": ["c"]})")) == "403 forbidden");
  CHECK(verdict(make(scoped, R"({"role": "run", "ttl_seconds": 3601})")) == "403 forbidden");
  const Json child = make(scoped, R"({"role": "admin", "pools": ["p"]})").json();
  CHECK(child["fleets"] == Json::array({"a", "b"}));
  CHECK(served.sql("SELECT count(DISTINCT expires_at) FROM space.tokens WHERE fleets ? 'b'") == "1");
  const Api of_pool = served.with_token(child["secret"].as_string());
  CHECK(verdict(make(of_pool, R"({"role": "run", "pools": ["q"]})")) == "403 forbidden");
  const Json grandchild = make(of_pool, R"({"role": "run"})").json();
  CHECK(grandchild["pools"] == Json::array({"pool.p"}));

  const Json first = scoped.checked("GET", "/v1/tokens?limit=2");
  const Json second = scoped.checked("GET", "/v1/tokens?limit=2&cursor=" + first["next"].as_string());
  CHECK(first["items"].items().size() == 2);
  CHECK(second["items"].items().size() == 1);
  CHECK(second["next"].is_null());
  CHECK(verdict(scoped.call("DELETE", "/v1/tokens/" + id_of(other))) == "404 not_found");
  CHECK(verdict(scoped.call("DELETE", "/v1/tokens/" + id_of(served.admin))) == "404 not_found");
  CHECK(verdict(of_pool.call("DELETE", "/v1/tokens/" + id_of(scoped))) == "404 not_found");

  CHECK(served.admin.checked("DELETE", "/v1/tokens/" + id_of(scoped))["state"] == Json("revoked"));
  CHECK(verdict(served.with_token(grandchild["secret"].as_string()).call("GET", "/v1/caller")) == "401 unauthorized");
  CHECK(verdict(other.call("GET", "/v1/caller")) == "200");
}

}  // namespace
}  // namespace space::test
