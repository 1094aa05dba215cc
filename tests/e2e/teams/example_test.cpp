#include "tests/e2e/teams/teams.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/readme.hpp"

namespace space::test {
namespace {

constexpr size_t kTearDown = 3;

TEST_CASE("slow: a team that cannot be added is left with no token, and the teardown ends all others") {
  Teams teams;
  teams.add_blue();
  const Home& host = teams.host();
  const auto error_of = [&](const char* script) {
    Spawn shell = host.command({});
    shell.argv = {"bash", "-c", script, build_folder()};
    const Finished finished = run(shell, 3min);
    CHECK(finished.exit_code == 1);
    CHECK(finished.out.empty());
    return finished.err;
  };

  CHECK_THAT(error_of("PATH=$0 ./add-team.sh teal"), contains("install jq first"));
  CHECK_THAT(error_of("PATH=$0:$PATH ./add-team.sh teal >/dev/full"), contains("Revoked the token"));
  follow_readme(host.command({}), kTearDown);

  CHECK_THAT(host.checked({"token", "ls"}), contains("red-admin") && !contains("active"));
  CHECK_FALSE(fs::exists("/srv/teams/red"));
  CHECK_FALSE(fs::exists(host.fleet() / "blue.env"));
}

}  // namespace
}  // namespace space::test
