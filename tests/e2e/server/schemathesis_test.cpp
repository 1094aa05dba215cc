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

void fuzz(const Arguments& effort, bool with_keys) {
  const auto python = setting("SPACE_TEST_PYTHON");
  if (!python) {
    WARN("SKIPPED: SPACE_TEST_PYTHON names no Python with schemathesis, as `./dev test` would");
    return;
  }
  const Served served;
  served.home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    pools: {p: {template: tiny, warm: 2, max: 1000}}
    sandboxes: {dev: {template: tiny}})");
  const fs::path& folder = served.home.scratch();
  const Json claim = served.admin.checked("POST", "/v1/sandboxes", Json::object({{"fleet", "test"}, {"pool", "p"}}));
  write_file(folder / "schemathesis.toml",
             fmt::format(kSettings, claim["id"].as_string(), served.home.sandbox("sandbox.dev")["id"].as_string()));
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

TEST_CASE("the served document is valid OpenAPI, and schemathesis finds no fault in a short run") {
  fuzz({"--phases=fuzzing", "--max-examples=3"}, false);
}

TEST_CASE("slow: schemathesis finds no fault at the edges of every schema") { fuzz({"--phases=coverage"}, true); }

TEST_CASE("slow: schemathesis finds no fault in a longer run") {
  fuzz({"--phases=fuzzing", "--max-examples=20"}, false);
}

}  // namespace
}  // namespace space::test
