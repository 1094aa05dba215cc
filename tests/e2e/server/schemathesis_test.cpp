#include <fmt/core.h>

#include "support/base/program.hpp"
#include "tests/e2e/server/fixtures.hpp"

namespace space::test {
namespace {

// Half of the requests name a fleet, a pool and a sandbox that exist, or they would get no further than a 404.
constexpr const char* kSettings = R"(
[dictionaries.fleets]
values = ["test"]
[dictionaries.pools]
values = ["p"]
[dictionaries.sandboxes]
values = ["{}", "{}"]
[parameters]
"fleet" = {{ dictionary = "fleets", probability = 0.5 }}
"body.fleet" = {{ dictionary = "fleets", probability = 0.5 }}
"body.pool" = {{ dictionary = "pools", probability = 0.5 }}
"path.id" = {{ dictionary = "sandboxes", probability = 0.5 }}
# These take any method, which OpenAPI has no way to say.
[[operations]]
include-operation-id = ["proxyPort", "followPortLink"]
phases.coverage.unexpected-methods = ["TRACE"]
)";

// With a real guest, most name a file or a command that it has, so that the replies which carry those are checked.
constexpr const char* kSettingsForGuest = R"(
[dictionaries.sandboxes]
values = ["{}"]
[dictionaries.paths]
values = ["/tmp/folder", "/tmp/folder/file", "/tmp/new"]
[dictionaries.commands]
values = ["{}"]
[dictionaries.users]
values = ["root"]
[parameters]
"path.id" = {{ dictionary = "sandboxes", probability = 1.0 }}
"path.command" = {{ dictionary = "commands", probability = 1.0 }}
"query.path" = {{ dictionary = "paths", probability = 0.8 }}
"query.user" = {{ dictionary = "users", probability = 0.8 }}
"body.path" = {{ dictionary = "paths", probability = 0.8 }}
"body.user" = {{ dictionary = "users", probability = 0.8 }}
"body.workdir" = {{ dictionary = "paths", probability = 0.8 }}
)";

void check_passes(const Home& home, const Arguments& argv) {
  const Finished finished = run({.argv = argv, .env = {{"no_proxy", "*"}}, .cwd = home.scratch()}, 18min);
  INFO(finished.out << finished.err);
  CHECK(finished.exit_code == 0);
}

// Its keys are nearly all alike, and a request that repeats one gets no further than a 422.
std::string without_keys(std::string document) {
  constexpr std::string_view kKey = R"({"$ref":"#/components/parameters/IdempotencyKey"},)";
  for (size_t at = document.find(kKey); at != std::string::npos; at = document.find(kKey))
    document.erase(at, kKey.size());
  return document;
}

std::string new_claim(const Served& served) {
  const Json wanted = Json::object({{"fleet", "test"}, {"pool", "p"}, {"ttl_seconds", 3600}});
  return served.admin.checked("POST", "/v1/sandboxes", wanted)["id"].as_string();
}

void fuzz(const Served& served, const std::string& settings, const Arguments& effort, bool with_keys) {
  const auto python = setting("SPACE_TEST_PYTHON");
  if (!python) {
    WARN("SKIPPED: SPACE_TEST_PYTHON names no Python with schemathesis, as `./dev test` would");
    return;
  }
  const fs::path& folder = served.home.scratch();
  write_file(folder / "schemathesis.toml", settings);
  const std::string document = served.admin.call("GET", "/v1/openapi.json").body;
  write_file(folder / "served.json", document);
  write_file(folder / "openapi.json", with_keys ? document : without_keys(document));
  // It would find its own token's id in a reply, and revoke it.
  served.sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'");
  served.sql(
      "CREATE TRIGGER keep BEFORE UPDATE ON space.tokens FOR EACH ROW WHEN (old.created_by IS NULL) "
      "EXECUTE FUNCTION refuse()");

  check_passes(served.home, {*python, "-m", "openapi_spec_validator", "served.json"});
  // A request may fit its schema and still name what is not there, so not every valid one is accepted.
  Arguments argv = {*python,
                    "-m",
                    "schemathesis.cli",
                    "run",
                    "openapi.json",
                    "--url",
                    served.admin.url(),
                    "--tls-verify",
                    served.admin.ca(),
                    "--header",
                    "Authorization: Bearer " + served.admin.token(),
                    "--checks=all",
                    "--exclude-checks=positive_data_acceptance",
                    "--suppress-health-check=all",
                    "--request-timeout=300",
                    "--max-redirects=0",
                    "--seed=1",
                    "--no-color"};
  argv.insert(argv.end(), effort.begin(), effort.end());
  check_passes(served.home, argv);
  CHECK(verdict(served.admin.call("GET", "/v1/caller")) == "200");
}

void fuzz(const Arguments& effort, bool with_keys) {
  const Served served;
  served.home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    pools: {p: {template: tiny, warm: 2, max: 1000}}
    sandboxes: {dev: {template: tiny}})");
  const std::string declared = served.home.sandbox("sandbox.dev")["id"].as_string();
  fuzz(served, fmt::format(kSettings, new_claim(served), declared), effort, with_keys);
}

TEST_CASE("the served document is valid OpenAPI, and schemathesis finds no fault in a short run") {
  fuzz({"--phases=fuzzing", "--max-examples=3"}, false);
}

TEST_CASE("slow: schemathesis finds no fault at the edges of every schema") { fuzz({"--phases=coverage"}, true); }

TEST_CASE("slow: schemathesis finds no fault in a longer run") {
  fuzz({"--phases=fuzzing", "--max-examples=20"}, false);
}

TEST_CASE("slow: schemathesis finds no fault in the commands and files of a real guest") {
  const Served served{.home = Home()};
  served.home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    pools: {p: {template: tiny, warm: 0}})");
  const std::string id = new_claim(served);
  const Json command =
      served.admin.checked("POST", "/v1/sandboxes/" + id + "/commands",
                           Json::object({{"command", "mkdir /tmp/folder; date | tee /tmp/folder/file"}}));

  // A watch never ends, a raw call may rightly time out, and a delete or a move would take the files from the rest.
  fuzz(served, fmt::format(kSettingsForGuest, id, command["id"].as_string()),
       {"--phases=fuzzing", "--max-examples=15", "--include-tag=commands", "--include-tag=files",
        "--exclude-operation-id-regex=watchFiles|callDaemon|deleteFile|moveFile"},
       false);

  const std::string metrics = served.admin.call("GET", "/metrics").body;
  for (const char* operation :
       {"followCommand", "getCommand", "listCommands", "listFiles", "readFile", "statFile", "writeFile"}) {
    CHECK_THAT(metrics, contains(fmt::format(R"(operation="{}",status="200")", operation)));
  }
}

}  // namespace
}  // namespace space::test
