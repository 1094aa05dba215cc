#include <array>
#include <set>

#include "tests/kit/catch.hpp"
#include "tests/unit/server/fixture.hpp"

namespace space::test {
namespace {

TEST_CASE("every operation has a handler, and every handler an operation") {
  CHECK_THAT(AllRoutes().router.faults(), Catch::Matchers::Equals(std::vector<std::string>()));

  const std::array files{EmbeddedFile{"a.yaml", "paths: {/a: {get: {operationId: getA, x-role: read}}}"}};
  const Json other = server::merge_document(files);
  const std::vector<std::string> faults = AllRoutes(other).router.faults();
  CHECK(faults.at(0) == "the operation getA has no handler");
  CHECK_THAT(faults.at(1), contains("has no operation"));
}

TEST_CASE("two files may share a path or an error, but define nothing twice") {
  const auto merged = [](std::string_view first, std::string_view second) {
    const std::array files{EmbeddedFile{"a.yaml", first}, EmbeddedFile{"b.yaml", second}};
    return server::merge_document(files);
  };
  const char* get = "paths: {/a: {get: {}}}";
  const char* error = "x-errors: {gone: {status: 410}}";

  CHECK(merged(get, "paths: {/a: {put: {}}}")["paths"]["/a"]["put"]["tags"] == Json::array({"b"}));
  CHECK(merged(error, error)["x-errors"]["gone"]["status"] == Json(410));
  CHECK(error_of([&] { merged(get, get); }).cause() == "in the API's b.yaml: get is defined twice");
  CHECK_THAT(error_of([&] { merged(error, "x-errors: {gone: {status: 404}}"); }).cause(), contains("another status"));
  CHECK(error_of([&] { merged(error, "x-errors: {gone: {status: 410, retryable: true}}"); }).code() == "bad_document");
  CHECK_THAT(error_of([&] { merged(get, "a: 'open"); }).cause(), contains("b.yaml:1"));
}

TEST_CASE("only the probes, the page and port links go without a token") {
  const std::set<std::string> open = {"/", "/assets/{name}", "/healthz", "/metrics", "/readyz", "/v1/openapi.json"};
  const Json document = AllRoutes().router.document();
  for (const auto& [path, methods] : document["paths"].members()) {
    for (const auto& method : methods.members()) {
      INFO(path);
      CHECK(method.second["security"].items().empty() ==
            (open.contains(path) || path.starts_with("/v1/port-links/{secret}")));
    }
  }
}

TEST_CASE("metrics are in Prometheus' format, and a fleet's series need a token that sees it") {
  server::Metrics metrics;
  metrics.count({"claims_total", "Claims."}, {{"fleet", "a"}, {"pool", "pool.p"}});
  metrics.adjust({"open", "Streams."}, {{"name", "x\"\\\n"}}, 2);
  metrics.observe({"time_seconds", "Time."}, {}, 2ms);
  metrics.add_gauges(
      [](const server::Caller&) { return std::vector<server::Gauge>{{{"size", "Size."}, {{"fleet", "a"}}, 3}}; });
  const auto text = [&](const server::Caller& caller) { return metrics.text(&caller); };
  const auto of_pool = contains(R"(claims_total{fleet="a",pool="pool.p"} 1)");
  const auto of_fleet = contains(R"(size{fleet="a"} 3)");

  CHECK_THAT(metrics.text(nullptr),
             contains("# HELP open Streams.\n# TYPE open gauge\nopen{name=\"x\\\"\\\\\\n\"} 2\n"));
  CHECK_THAT(metrics.text(nullptr),
             contains("time_seconds_bucket{le=\"0.001\"} 0\ntime_seconds_bucket{le=\"0.002\"} 1\n"));
  CHECK_THAT(metrics.text(nullptr), contains("{le=\"+Inf\"} 1\ntime_seconds_sum 0.002\ntime_seconds_count 1\n"));
  CHECK_THAT(metrics.text(nullptr), !contains("fleet="));
  CHECK_THAT(text({.fleets = {"b"}}), !contains("fleet="));
  CHECK_THAT(text({.pools = {"pool.p"}}), of_pool && !of_fleet);
  CHECK_THAT(text({.fleets = {"a"}}), of_pool && of_fleet);
}

}  // namespace
}  // namespace space::test
