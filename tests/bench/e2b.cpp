#include <fmt/core.h>

#include <cstdlib>

#include "support/base/codec.hpp"
#include "support/base/error.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/served_pool.hpp"
#include "tests/kit/paths.hpp"

namespace space::bench {
namespace {

constexpr int kWarm = 2;
constexpr double kMostExtraMs = 5;

double median_of(const Json& times) {
  Samples samples;
  for (const Json& microseconds : times.items()) samples.add(static_cast<double>(microseconds.as_integer()) / 1000);
  return samples.median();
}

void compare(const ServedPool& pool, const char* packages, Figures& figures) {
  const char* folder = std::getenv(packages);
  if (folder == nullptr) throw Error("bench_failed", fmt::format("{} is not set", packages), "run `./dev bench e2b`");
  const ScratchHome& home = pool.home();
  const Json status = Json::parse(home.space({"local", "status", "--format", "json"}).out);
  const Spawn client{.argv = {fs::path(folder) / "bin/python", test::source_folder() / "tests/bench/e2b_client.py",
                              status["server"].as_string(), status["ca"].as_string(), std::to_string(rounds(100))},
                     .env = from_json<std::map<std::string, std::string>>(
                         Json::parse(home.space({"e2b", "env", "--format", "json"}).out)),
                     .inherit_env = false};
  const Json times = Json::parse(run_checked(client, 1h));
  const std::string name = "e2b " + times["version"].as_string();
  const double native = median_of(times["native"]);
  const double sdk = median_of(times["sdk"]);
  figures.add(name + ": the native call from its Python, median", in_ms(native));
  figures.add(name + ": Sandbox.create(), median", in_ms(sdk));
  figures.add(name + ": the difference", in_ms(sdk - native), "5 ms", sdk - native <= kMostExtraMs);
}

}  // namespace

void bench_e2b(Figures& figures) {
  const ServedPool pool(kWarm, 50);
  for (const char* packages : {"SPACE_TEST_E2B_OLD", "SPACE_TEST_E2B_NEW"}) compare(pool, packages, figures);
}

}  // namespace space::bench
