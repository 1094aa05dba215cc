#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// Each start of the child's service leaves a line on the disk, and a mark of that run in memory.
std::string fleet_with_services(std::string_view state) {
  return fmt::format(R"(
    templates:
      base:
        from: {{builtin: busybox}}
        memory: 128MiB
        disk: 64MiB
        env: {{ROLE: template}}
        files: {{/srv/index.html: {{content: "up\n"}}}}
        services:
          web: {{command: httpd -f -p 8000, workdir: /srv, ready: {{port: 8000, path: /, timeout: 5m}}}}
      child:
        from: {{template: base}}
        services:
          worker:
            command: |
              echo $(id -un) $ROLE >>/tmp/starts
              if test -e /tmp/broken; then echo "the role is $ROLE"; exit 127; fi
              test -s "$SSL_CERT_FILE" && touch /dev/shm/trusting
              echo $$ $(cat /proc/sys/kernel/random/uuid) >/dev/shm/run
              exec sleep 100000
            user: user
            ready: {{command: test -s /dev/shm/run, timeout: 5m}}
    sandboxes:
      one: {{template: child, env: {{ROLE: first}}, state: {}}}
      two: {{template: child}}
    pools:
      agents: {{template: child, warm: 1}})",
                     state);
}

void check_claim(const Home& home, const std::string& run) {
  const Json made = Api(home).checked(
      "POST", "/v1/sandboxes", Json::parse(R"({"fleet": "test", "pool": "agents", "env": {"ROLE": "callers"}})"));
  const auto in_claim = [&](const std::string& script) { return home.exec(made["id"].as_string(), script).out; };
  CHECK(made["warm"] == true);
  CHECK(in_claim("wget -qO- http://127.0.0.1:8000/; cat /dev/shm/run") == "up\n" + run);

  in_claim(fmt::format("kill {}", split(run, ' ').at(0)));
  wait_until("the restart", [&] { return in_claim("cat /tmp/starts") == "user template\nuser callers\n"; });
}

TEST_CASE("a sandbox starts with its template's services up, and has them again after a crash or a boot from disk") {
  const Home home;
  home.apply(fleet_with_services("running"));
  const auto in_one = [&](const std::string& script) { return home.exec("sandbox.one", script).out; };
  const std::string fetch_and_starts = "wget -qO- http://127.0.0.1:8000/; cat /tmp/starts";

  CHECK(in_one(fetch_and_starts + "; ls /dev/shm") == "up\nuser template\nrun\ntrusting\n");
  const std::string run = in_one("cat /dev/shm/run");
  CHECK(home.exec("sandbox.two", "cat /dev/shm/run").out == run);
  check_claim(home, run);
  CHECK(home.json({"plan"})["has_changes"] == false);

  in_one(fmt::format("kill {}", split(run, ' ').at(0)));
  wait_until("the restart", [&] { return in_one("cat /tmp/starts") == "user template\nuser first\n"; });

  home.apply(fleet_with_services("stopped"));
  home.apply(fleet_with_services("running"));
  CHECK(in_one(fetch_and_starts) == "up\nuser template\nuser first\nuser first\n");

  in_one("touch /tmp/broken");
  home.apply(fleet_with_services("stopped"));
  CHECK_THAT(home.apply(fleet_with_services("running")).err, contains("the service worker could not run"));
  CHECK_THAT(home.agent_log(), contains("has not started") && !contains("the role is"));
}

TEST_CASE("a service that does not become ready fails the build with its last output") {
  const Home home;
  home.write_manifest(R"(
    templates:
      broken:
        from: {builtin: busybox}
        memory: 128MiB
        disk: 64MiB
        services:
          web: {command: "echo loading the model; serve-it", ready: {port: 8000, timeout: 5m}}
    sandboxes:
      box: {template: broken})");

  const Finished apply = home.space({"apply", "--auto-approve"});

  CHECK(apply.exit_code == 1);
  CHECK_THAT(apply.err, contains("the service web could not run") && contains("loading the model") &&
                            contains("serve-it: not found"));
  CHECK(home.json({"ls"}).items().empty());
  CHECK(home.json({"plan"})["has_changes"] == true);
}

}  // namespace
}  // namespace space::test
