#include <fmt/core.h>

#include <csignal>
#include <cstdlib>

#include "tests/e2e/harness/api.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr std::string_view kManifest = R"(
  templates:
    tiny: {from: {builtin: busybox}, memory: 128MiB}
  egress:
    docs: {allow: [{host: docs.example.com, methods: [GET]}]}
  pools:
    agents: {template: tiny, warm: 1, max: 5, egress: docs}
  sandboxes:
    dev: {template: tiny, egress: docs}
    spare: {template: tiny, count: 3, state: stopped}
)";

// SPACE_TEST_SHOTS names a folder that keeps the screenshots.
Json visit(const Home& home, const Api& reader, const Api& pool_user, const char* python) {
  const char* shots = std::getenv("SPACE_TEST_SHOTS");
  Spawn spawn = home.command({});
  spawn.argv = {python, source_folder() / "tests/e2e/web/visit.py", reader.url(),
                shots != nullptr ? shots : home.scratch()};
  spawn.env["READ_TOKEN"] = reader.token();
  spawn.env["POOL_TOKEN"] = pool_user.token();
  const Finished visited = run(spawn, 10min);
  INFO(visited.err);
  REQUIRE(visited.exit_code == 0);
  return Json::parse(visited.out);
}

TEST_CASE("the web page shows a fleet in Chromium, from this server alone, and changes nothing") {
  const char* python = std::getenv("SPACE_TEST_PYTHON");
  if (python == nullptr) {
    WARN("SKIPPED: SPACE_TEST_PYTHON is not set; `./dev test` sets it");
    return;
  }
  const Home home;
  home.apply(kManifest);
  const Api reader(home, {"--role", "read", "--name", "wall display"});
  const Api pool_user(home, {"--role", "run", "--fleet", "test", "--pool", "agents"});
  const std::string markup = "<b>bold</b><img src=x onerror=alert(1)>";
  const Json claimed = pool_user.checked("POST", "/v1/sandboxes",
                                         Json::object({{"fleet", "test"},
                                                       {"pool", "agents"},
                                                       {"ttl_seconds", 3600},
                                                       {"labels", Json::object({{"task", markup}})}}));
  const std::string id = claimed["id"].as_string();
  home.exec("sandbox.dev", "wget -q -O- --post-data=x http://docs.example.com/upload");
  wait_until("the refusal is recorded",
             [&] { return reader.call("GET", "/v1/fleets/test/refusals").body.find("/upload") != std::string::npos; });
  REQUIRE(kill(static_cast<pid_t>(home.sandbox("sandbox.dev")["pid"].as_integer()), SIGKILL) == 0);
  wait_until("the VM is dead", [&] { return home.sandbox("sandbox.dev")["state"] == "dead"; });
  CHECK(pool_user.call("GET", "/v1/fleets/test/refusals").status == 403);
  CHECK(reader.call("GET", "/assets/..%2Findex.html").status == 404);

  const Json seen = visit(home, reader, pool_user, python);

  const auto shows = [&](const char* step, const std::vector<std::string>& words) {
    INFO(step << ":\n" << seen[step].as_string());
    for (const std::string& word : words) CHECK_THAT(seen[step].as_string(), contains(word));
  };
  shows("refused", {"Sign in", "token"});
  shows("home", {"wall display (read)", "complete", "pool.agents", "1 of 5"});
  shows("overview", {"1 of 1", "template.tiny", "egress.docs", "sandbox.spare", "3 of 3 applied"});
  CHECK(seen["edges"] == 5);
  shows("sandboxes", {id, "task=" + markup, "sandbox.dev", "dead", "sandbox.spare[2]", "stopped"});
  shows("drift", {"drifted", "sandbox.dev", "dead, where it should be running"});
  shows("history", {"complete", "7 created"});
  shows("refusals", {"POST docs.example.com:80/upload", "sandbox.dev"});
  shows("for_pool", {id});
  CHECK_THAT(seen["for_pool"].as_string(), !contains("sandbox.dev") && !contains("History"));
  CHECK(seen["markup"] == 0);
  CHECK(seen["page_width"] == 400);
  CHECK(seen["faults"].dump() == "[]");
  REQUIRE(seen["requests"].items().size() > 20);
  for (const Json& request : seen["requests"].items()) {
    CHECK(request.as_string().starts_with(fmt::format("GET {}/", reader.url())));
  }
}

}  // namespace
}  // namespace space::test
