#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "tests/e2e/audit/fixtures.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string manifest(std::string_view egress) {
  return fmt::format(R"(
templates: {{tiny: {{from: {{builtin: busybox}}, memory: 256MiB}}}}
credentials: {{api: {{from: {{env: API_TOKEN}}}}}}
egress:
  web:
    allow:
      - {{host: good.test, port: 80, methods: [GET], paths: [/pub/**]}}
      - {{host: api.good.test, port: 443, credential: api}}
    deny: [ads.good.test]
sandboxes: {{dev: {{template: tiny, egress: {}}}}}
)",
                     egress);
}

std::string fetch(const Home& home, const std::string& url) {
  return printed_in(home, "dev", "wget -q -O- '" + url + "'");
}

std::string fetch_with_credential(const Home& home) {
  install_program(home, "sandbox.dev", "openssl");
  return printed_in(home, "dev", R"(
    printf 'GET /me?key=private HTTP/1.1\r\nHost: api.good.test\r\nConnection: close\r\n\r\n' |
      openssl s_client -quiet -connect api.good.test:443)");
}

void kill_gateway(const Home& home) {
  const Json record = Json::parse(read_file(home.agent_data() / "gateways/test/gateway.json"));
  Process::adopt(from_json<ProcessIdentity>(record["process"])).value().kill();
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

TEST_CASE("a sandbox's uses and refusals last through kills, are followed, and become rules that work") {
  const World world;
  Home home(Environment{{"API_TOKEN", "the-secret-value"}});
  home.apply(manifest("web"));
  const std::string id = home.sandbox("sandbox.dev")["id"].as_string();
  Started follower = home.start({"egress", "log", "sandbox.dev", "--follow", "--refused", "--format", "json"});

  CHECK_THAT(fetch_with_credential(home), contains("site serves api.good.test/me"));
  CHECK(fetch(home, "http://good.test/pub/a") == "site serves good.test/pub/a\n");
  CHECK_THAT(fetch(home, "http://good.test/first"), contains("403"));
  CHECK_THAT(fetch(home, "http://other.test/"), contains("bad address"));
  CHECK_THAT(fetch(home, "http://ads.good.test/"), contains("bad address"));
  kill_gateway(home);
  wait_until("the gateway's revival", [&] { return holds(fetch(home, "http://good.test/pub/b"), "site serves"); });
  CHECK_THAT(fetch(home, "http://good.test/${{x}}/*"), contains("403"));

  printed_in(home, "dev",
             R"(setsid sh -c 'echo $$ >/loop; for i in $(seq 999); do wget http://good.test/alone/$i; sleep 0.3; done' \
                    >/dev/null 2>&1 &)");
  home.kill_agent();
  const fs::path log = home.agent_data() / "gateways/test/gateway.log";
  const auto refusals_logged = [&] {
    const std::string text = read_file(log);
    return std::ranges::count_if(split(text, '\n'),
                                 [&](auto line) { return holds(line, id + " http good.test:80 refused"); });
  };
  const auto before = refusals_logged();
  wait_until("two refusals with no agent", [&] { return refusals_logged() >= before + 2; });
  wait_until("the follower's warning", [&] { return holds(follower.err(), "does not answer"); });
  printed_in(home, "dev", "kill -9 -$(cat /loop)");
  CHECK_THAT(fetch(home, "http://good.test/last"), contains("403"));

  const Json::Array uses = audit(home, {"--outcome", "allowed"});
  REQUIRE(uses.size() == 1);
  CHECK(uses[0]["sandbox_id"] == id);
  CHECK(uses[0]["address"] == "sandbox.dev");
  CHECK(uses[0]["credential"] == "credential.api");
  CHECK(uses[0]["policy"] == "egress.web");
  CHECK(uses[0]["rule"] == "api.good.test");
  CHECK(uses[0]["path"] == "/me");
  const Json::Array refusals = audit(home, {"--host", "good.test"});
  CHECK(std::ssize(refusals) == refusals_logged());
  CHECK_THAT(column(refusals, "path"), contains("/first /$%7B%7Bx%7D%7D/%2A /alone/1 /alone/2 "));
  CHECK_THAT(column(audit(home, {"--host", "ads.good.test"}), "protocol"), contains("dns"));

  const std::string decisions = home.checked({"egress", "log"});
  CHECK_THAT(decisions, contains("sandbox.dev allowed http GET good.test:80/pub/a (allowed by egress.web") &&
                            !contains("the-secret-value") && !contains("private"));
  CHECK(column(home.json({"egress", "log", id, "--refused", "--limit", "1"}).items(), "path") == "/last");
  CHECK_THAT(home.space({"egress", "log", "sandbox.dve"}).err, contains("did you mean sandbox.dev?"));
  wait_until("the follower", [&] { return holds(follower.out(), "/last"); });
  kill(follower.process.pid(), SIGINT);
  const Finished followed = follower.finish();
  CHECK(followed.exit_code == 0);
  CHECK(followed.out == home.checked({"egress", "log", "--refused", "--format", "jsonl"}));

  const std::string suggestion = home.checked({"egress", "suggest", "sandbox.dev"});
  INFO(suggestion);
  CHECK_THAT(suggestion, contains("#   dns ads.good.test: denied by egress.web"));
  home.write("suggested.yaml", suggestion);
  home.apply(manifest("[web, dev-suggested]"));
  CHECK(fetch(home, "http://good.test/first") == "site serves good.test/first\n");
  CHECK_THAT(fetch(home, "http://good.test/${{x}}/*"), contains("site serves"));
  CHECK(fetch(home, "http://other.test/") == "site serves other.test/\n");
  CHECK_THAT(home.checked({"egress", "suggest", "dev"}), contains("There is no rule to add"));
  CHECK_THAT(fetch(home, "http://good.test/${{x}}/unasked"), contains("403"));

  home.checked({"destroy", "--auto-approve"});
  CHECK(audit(home, {"--sandbox", id, "--limit", "1"}).at(0)["path"] == "/$%7B%7Bx%7D%7D/unasked");
}

}  // namespace
}  // namespace space::test
