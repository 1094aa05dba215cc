#include <csignal>

#include "planner/state/session.hpp"
#include "tests/e2e/history/fixtures.hpp"
#include "tests/e2e/history/pooler.hpp"

namespace space::test {
namespace {

// All that a cancelled job gets.
constexpr Duration kGrace = 7s;
constexpr const char* kPrompt = "Only \"yes\" goes on";
constexpr const char* kLockHolders = "SELECT pid FROM pg_locks WHERE locktype = 'advisory'";

void wait_until_unlocked(const std::string& url) {
  wait_until("the lock is free", [&] { return sql(url, kLockHolders).empty(); });
}

TEST_CASE("a signal ends an apply in time and frees its lock, with the agent or the database stalled") {
  const Home home(without_vms());
  home.apply(fleet_of(1));
  const std::string url = home.database_url();
  home.write_manifest(fleet_of(3));
  {
    const FrozenAgent frozen(home.agent_pid());
    OnTerminal refreshing(home, {"apply"});
    wait_until("it has the lock", [&] { return !sql(url, kLockHolders).empty(); });
    refreshing.process().signal(SIGINT);
    CHECK(refreshing.process().wait(kGrace) == 1);
    refreshing.expect("nothing was changed");
    wait_until_unlocked(url);
  }
  {
    OnTerminal apply(home, {"apply"});
    apply.expect(kPrompt);
    planner::Session blocker(url);
    blocker.hold()("LOCK TABLE space.resources IN EXCLUSIVE MODE", {});
    apply.type("yes\n");
    wait_until("its write waits", [&] { return !sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted").empty(); });
    CHECK(outcomes(home) == Lines{"running", "complete"});
    apply.process().signal(SIGTERM);
    CHECK(apply.process().wait(kGrace) == 1);
    apply.expect("could not be recorded in time");
    wait_until_unlocked(url);
  }
  OnTerminal next(home, {"apply"});
  next.expect(kPrompt);
  CHECK(outcomes(home) == Lines{"killed", "complete"});
  next.type("yes\n");
  CHECK(next.finish() == 0);
  CHECK(planned_changes(home).empty());
}

TEST_CASE("behind PgBouncer an apply has the lock to itself, and leaves none on a pooled connection") {
  const Home server(without_vms());
  server.write_manifest(fleet_of(1));
  server.checked({"plan"});
  const std::string direct = server.database_url();
  Home home(without_vms());
  int sandboxes = 0;
  for (const std::string mode : {"transaction", "session"}) {
    INFO(mode);
    const Pooler pooler(direct, mode);
    home.environment()["SPACE_DATABASE_URL"] = pooler.url();
    home.apply(fleet_of(++sandboxes));
    wait_until_unlocked(direct);

    home.write_manifest(fleet_of(++sandboxes));
    OnTerminal killed(home, {"apply"});
    killed.expect(kPrompt);
    CHECK_THAT(refusal(home, {"apply", "--auto-approve"}), contains("fleet test is locked by"));
    CHECK_THAT(refusal(server, {"apply", "--auto-approve"}), contains("fleet test is locked by"));
    killed.process().kill();
    wait_until_unlocked(direct);

    OnTerminal robbed(home, {"apply"});
    robbed.expect(kPrompt);
    sql(direct, "SELECT pg_terminate_backend(backend_pid) FROM space.lock_holders");
    wait_until_unlocked(direct);
    robbed.type("yes\n");
    CHECK(robbed.finish() == 1);
    CHECK_THAT(robbed.screen(), contains("no longer holds the lock"));
    CHECK(planned_changes(home).size() == 1);
  }

  const Pooler pooler(direct, "statement");
  home.environment()["SPACE_DATABASE_URL"] = pooler.url();
  CHECK_THAT(refusal(home, {"apply", "--auto-approve"}), contains("database"));
  CHECK(sql(direct, kLockHolders).empty());
}

}  // namespace
}  // namespace space::test
