#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

void apply_pool(const Home& home, const std::string& fleet) {
  home.apply("version: 1\nfleet: " + fleet +
             "\ntemplates: {tiny: {from: {builtin: busybox}}}\npools: {base: {template: tiny, warm: 0}}");
}

// The reply's status, as a shell that has taken the variables sees it.
std::string create_with(const std::string& exports, const std::string& curl_flags = "") {
  const std::string script = exports + R"(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' \
    -H "X-API-Key: $E2B_API_KEY" -d '{"templateID": "base"}' "$E2B_API_URL/sandboxes" )";
  return run({.argv = {"sh", "-c", script + curl_flags}}, 5min).out;
}

TEST_CASE("space e2b env makes a key for the only fleet with a pool, and asks which if there are several") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  CHECK_THAT(home.space({"e2b", "env"}).err, contains("no fleet has a pool") && contains("builtin/e2b"));

  apply_pool(home, "one");
  const std::string exports = home.checked({"e2b", "env"});
  CHECK(create_with(exports) == "201");
  CHECK(home.json({"ls"}).items().size() == 1);

  apply_pool(home, "two");
  CHECK_THAT(home.space({"e2b", "env"}).err, contains("several fleets have pools: one, two"));
  CHECK_THAT(home.space({"e2b", "env", "--fleet", "three"}).err, contains("fleet three has no pool"));
  CHECK(create_with(exports) == "201");
  CHECK(home.json({"ls"}).items().empty());
  CHECK(create_with(home.checked({"e2b", "env", "--fleet", "two"})) == "201");
  CHECK(home.json({"ls"}).items().size() == 1);
}

TEST_CASE("the variables outlast the embedded server, whose plain port has no native API") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  apply_pool(home, "one");
  const std::string exports = home.checked({"e2b", "env"});
  home.kill_server();
  home.checked({"ls"});

  CHECK(create_with(exports) == "201");
  CHECK(create_with(exports + "E2B_API_URL=$E2B_API_URL/v1\n") == "404");
}

TEST_CASE("through a server, an admin gets a new key, and another caller its own token") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  apply_pool(home, "one");
  const Api admin(home);
  const Api runner(home, {"--role", "run"});

  for (const Api* api : {&admin, &runner}) {
    for (const auto& [name, value] : api->environment()) home.environment()[name] = value;
    const std::string exports = home.checked({"e2b", "env"});
    CHECK(create_with(exports, "--cacert " + api->ca().string()) == "201");
    CHECK((exports.find(api->token().substr(6)) != std::string::npos) == (api == &runner));
  }
}

}  // namespace
}  // namespace space::test
