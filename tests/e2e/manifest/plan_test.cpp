#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFleet = R"(
  templates:
    tiny:
      from: {builtin: busybox}
      files: {/bin/start: {source: start.sh, mode: 0755}, /etc/motd: {content: "a\nb\n"}}
  egress:
    web: {allow: [a.test, "*.b.test"]}
    none: {}
  pools:
    ready: {template: tiny, warm: 1}
  sandboxes:
    one: {template: tiny, egress: [web, none], env: {A: "010", B: "no"}}
    two: {template: tiny, egress: [web, none], env: {A: "010", B: "no"}, memory: 1GiB})";

constexpr std::string_view kRespelt = R"(sandboxes:
  one: &one
    env: {B: no, A: 010}
    egress: [none, web, web]
    state: running
    memory: 0.5GiB
    template: tiny
  two: {<<: *one, memory: 1024 MB}
---
pools: {ready: {template: tiny, max: 100}}
egress:
  none:
  web:
    allow: ["*.B.test.", {host: a.test, port: [443, 80]}]
templates:
  tiny:
    memory: 512Mi
    user: root
    files:
      /etc/motd:
        content: |
          a
          b
      /bin/start: {mode: 0o755, source: ./scripts/moved.sh}
    from: {builtin: busybox}
fleet: test
version: 1
)";

// As Windows PowerShell saves ASCII text: UTF-16 with a byte order mark and CRLF.
std::string saved_on_windows(std::string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char c : text) {
    if (c == '\n') bytes += {'\r', '\0'};
    bytes += {c, '\0'};
  }
  return bytes;
}

std::string action_on(const Json& plan, std::string_view address) {
  for (const Json& change : plan["changes"].items()) {
    if (change["address"] == address) return change["action"].as_string();
  }
  return "none";
}

}  // namespace

TEST_CASE("a respelt fleet in another folder plans nothing, and a changed local file replaces its sandboxes") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write("start.sh", "echo start\n");
  home.apply(kFleet);
  const fs::path other = home.scratch() / "checkout";
  make_folders(other / "scripts");
  write_file(other / "all.yml", saved_on_windows(kRespelt));
  write_file(other / "scripts/moved.sh", read_file(home.fleet() / "start.sh"));

  CHECK(home.json({"plan", other.string()})["changes"] == Json::array());

  home.write("start.sh", "echo changed\n");
  const Json plan = home.json({"plan"});
  CHECK(action_on(plan, "template.tiny") == "replace");
  CHECK(action_on(plan, "sandbox.one") == "replace");
  CHECK(action_on(plan, "pool.ready") == "update");
  CHECK(action_on(plan, "egress.web") == "none");
}

TEST_CASE("a damaged, empty or wrong folder is an error, and destroys nothing") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write("sandboxes.yaml", "sandboxes: {dev: {template: tiny}}");
  home.apply("templates: {tiny: {from: {builtin: busybox}}}");
  const Json id = home.sandbox("sandbox.dev")["id"];

  for (const char* damaged :
       {"sandboxs: {dev: {template: tiny}}", "note: \"open\nsandboxes: {dev: {template: tiny}}\n"}) {
    home.write("sandboxes.yaml", damaged);
    const Finished run = home.space({"apply", "--auto-approve"});
    CHECK(run.exit_code == 1);
    CHECK(run.err.starts_with("sandboxes.yaml:1:"));
  }
  const Finished empty = home.space({"apply", "--auto-approve", home.scratch().string()});

  CHECK(empty.exit_code == 1);
  CHECK_THAT(empty.err, contains("there is no fleet in this folder"));
  CHECK(home.sandbox("sandbox.dev")["id"] == id);
}

}  // namespace space::test
