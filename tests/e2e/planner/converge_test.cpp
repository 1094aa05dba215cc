#include <algorithm>

#include "tests/e2e/planner/fixtures.hpp"
#include "tests/kit/random_fleets.hpp"

// A sample of the unit tests' properties, on the real agent and database.
namespace space::test {
namespace {

enum class Blow { kNone, kKillApply, kCutDatabase, kKillAgent };

Lines outcome_in(const Home& home) {
  check_in_step(home);
  const Json fleet = home.json({"show"});
  Lines lines{home.checked({"output"}), std::to_string(running_vms(home))};
  for (const Json& resource : fleet["resources"].items()) {
    lines.push_back(Json::array({resource["address"], resource["attributes"], resource["state"]}).dump());
  }
  return lines;
}

// It strikes once the apply has reported so many starts and ends of steps, or has ended.
void apply_with(Blow blow, int lines, Home& home) {
  const std::string url = home.database_url();
  Started apply = home.start({"apply", "--auto-approve", "--parallelism", "1"});
  const Deadline deadline(20min);
  while (apply.process.alive() && std::ranges::count(apply.err(), '\n') < lines) REQUIRE(deadline.pause(1ms));
  if (blow == Blow::kKillApply) {
    apply.process.kill();
    return;
  }
  if (blow == Blow::kCutDatabase) {
    sql(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
  } else {
    home.kill_agent();
  }
  apply.finish();
}

void check_pairs(Home& home, unsigned seed, const std::vector<Blow>& blows) {
  RandomFleets fleets(seed);
  home.apply(fleets.next());
  for (const Blow blow : blows) {
    const std::string manifest = fleets.next();
    const int lines = 1 + fleets.below(8);
    INFO("seed " << seed << ", blow " << static_cast<int>(blow) << " after " << lines << " lines\n" << manifest);
    home.write_manifest(manifest);
    if (blow != Blow::kNone) apply_with(blow, lines, home);
    home.apply(manifest);
    const Lines reached = outcome_in(home);

    home.checked({"destroy", "--auto-approve"});
    home.apply(manifest);
    CHECK(reached == outcome_in(home));
  }
}

TEST_CASE("random pairs of manifests converge on the real agent, whatever strikes the apply") {
  Home home(without_vms());
  check_pairs(home, 1, {Blow::kNone, Blow::kKillApply, Blow::kCutDatabase, Blow::kKillAgent});
}

TEST_CASE("slow: on real VMs, one manifest after another ends as the second alone does") {
  Home home;
  check_pairs(home, 2, {Blow::kNone});
}

TEST_CASE("slow: on real VMs, the apply after a killed one, a cut connection or lost replies converges") {
  Home home;
  check_pairs(home, 3, {Blow::kKillApply, Blow::kCutDatabase, Blow::kKillAgent});
}

}  // namespace
}  // namespace space::test
