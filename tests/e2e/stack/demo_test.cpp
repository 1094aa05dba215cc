#include "tests/e2e/stack/fixtures.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

void check_demo(const Home& home) {
  Spawn demo = home.command({});
  demo.argv.insert(demo.argv.begin(), source_folder() / "scripts/demo.sh");
  demo.own_session = true;

  const Finished finished = run(demo, 15min);

  INFO(finished.out << finished.err);
  REQUIRE(finished.exit_code == 0);
  for (const char* shown : {"Hello from a microVM.", "Hello from the local site.", "kill -KILL", "space local down"}) {
    CHECK_THAT(finished.out, contains(shown));
  }
  CHECK_THAT(finished.err, contains("bad address 'elsewhere.test'"));
}

// One case, since the example's site has a fixed port.
TEST_CASE("the demo runs, runs again, and can be torn down as it says") {
  const Home home;
  const std::string fleet = source_folder() / "examples/quickstart";

  check_demo(home);
  check_demo(home);

  home.checked({"-C", fleet, "destroy", "--auto-approve"});
  CHECK(home.json({"-C", fleet, "ls"}).items().empty());
}

}  // namespace
}  // namespace space::test
