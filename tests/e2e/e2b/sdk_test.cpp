#include <cstdlib>

#include "tests/e2e/e2b/served.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

void check_package(const char* packages, const std::string& client,
                   const Arguments& scripts = {"sandboxes", "commands", "files", "refusals"}) {
  if (!has_packages(packages)) return;
  Served served;
  served.client()["CLIENT"] = client;

  served.check_python(packages, scripts);

  const std::string key = served.client().at("E2B_API_KEY");
  CHECK_THAT(served.home().server_log(), contains("e2b.create") && !contains(key.substr(4)) && !contains("v1_"));
}

TEST_CASE("E2B's Python package runs commands and moves files, and bad requests get its errors") {
  check_package(kOldPackages, "sync", {"commands", "files", "refusals"});
}

TEST_CASE("slow: E2B's Python package 2.21.1 works with its sync client") { check_package(kOldPackages, "sync"); }
TEST_CASE("slow: E2B's Python package 2.21.1 works with its async client") { check_package(kOldPackages, "async"); }
TEST_CASE("slow: E2B's newest Python package works with its sync client") { check_package(kNewPackages, "sync"); }
TEST_CASE("slow: E2B's newest Python package works with its async client") { check_package(kNewPackages, "async"); }

TEST_CASE("slow: E2B's npm package works") {
  if (!has_packages(kNpmPackages)) return;
  const fs::path packages = std::getenv(kNpmPackages);
  Served served;
  served.client()["PACKAGES"] = packages;

  served.check({packages / "node", e2b_script("npm.mjs")});
}

}  // namespace
}  // namespace space::test
