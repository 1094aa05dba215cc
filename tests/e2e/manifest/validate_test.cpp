#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

TEST_CASE("validate needs nothing, starts nothing, and passes over other programs' YAML") {
  const Home home({{"SPACE_DATABASE_URL", ""}, {"PATH", "/nonexistent"}});
  home.write_manifest("templates: {tiny: {from: {builtin: busybox}}}");
  home.write("sandboxes.yml", "sandboxes: {dev: {template: tiny, count: 3}}");
  home.write(".gitlab-ci.yml", "variables: {A: b}\ntest: {script: [make]}");
  home.write("docker-compose.yml", "version: '3'\nservices: {web: {image: nginx}}");

  const Finished run = home.space({"validate"});

  CHECK(run.exit_code == 0);
  CHECK(run.out == "Fleet test is valid: 4 resources.\n");
  CHECK(run.err.starts_with("docker-compose.yml: warning: not part of the fleet"));
  CHECK(home.checked({"validate", "fleet.yaml"}) == "Fleet test is valid: 1 resource.\n");
  CHECK(list_folder(home.path()).empty());
}

TEST_CASE("validate reports the errors of every file in one run, as text or JSON") {
  const Home home;
  home.write("fleet.yaml", R"(version: 1
fleet: test
templates:
  tiny:
    from: {builtin: busybox}
    memory: 512
)");
  home.write("sandboxes.yaml", "sandboxes:\n  dev: {template: tiyn, egres: []}\n");

  const Finished text = home.space({"validate"});
  const Finished json = home.space({"validate", "--format", "json"});

  CHECK(text.exit_code == 1);
  CHECK(text.out.empty());
  check_golden("manifest/validate.txt", text.err);
  CHECK(json.exit_code == 1);
  check_golden("manifest/validate.json", json.out);
}

TEST_CASE("schema prints a JSON Schema with every section") {
  const Json schema = Json::parse(Home().checked({"schema"}));

  CHECK(schema["$schema"] == "http://json-schema.org/draft-07/schema#");
  for (const char* key : {"version", "fleet", "templates", "sandboxes", "pools", "egress"}) {
    CHECK(schema["properties"][key].is_object());
  }
}

}  // namespace space::test
