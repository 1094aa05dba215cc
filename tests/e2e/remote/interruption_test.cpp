#include <csignal>

#include "planner/state/session.hpp"
#include "tests/e2e/remote/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kPrompt = "Only \"yes\" goes on";

// Holds an apply at the write that comes before its first step.
class BlockedWrites {
 public:
  explicit BlockedWrites(const Home& host) : url_(host.database_url()), session_(url_) {
    session_.hold()("LOCK TABLE space.resources IN EXCLUSIVE MODE", {});
  }

  void await_apply() const {
    wait_until("its write waits", [&] { return !sql(url_, "SELECT 1 FROM pg_locks WHERE NOT granted").empty(); });
  }
  void release() { session_.let_go(); }

 private:
  std::string url_;
  planner::Session session_;
};

// Its first goals are in flight for as long as this lives.
struct StuckApply {
  StuckApply(const Home& host, Runner& runner) : blocked(host), apply(runner.start({"apply", "--auto-approve"})) {
    const pid_t agent = host.agent_pid();
    blocked.await_apply();
    frozen.emplace(agent);
    blocked.release();
    wait_until("a step has started", [&] { return apply.err().find("creating") != std::string::npos; });
  }

  BlockedWrites blocked;
  Started apply;
  std::optional<FrozenAgent> frozen;
};

void wait_until_unlocked(const Runner& runner) {
  wait_until("the lock is free", [&] { return runner.api().checked("GET", "/v1/fleets/test")["locked_by"].is_null(); });
}

TEST_CASE("what is approved on a terminal is what the server applies, or nothing is") {
  const Home host(without_vms());
  const Runner runner(host, {"--role", "apply"});
  runner.write_manifest(fleet_of(1));
  {
    OnTerminal declined(runner, {"apply"});
    declined.expect(kPrompt);
    declined.type("no\n");
    CHECK(declined.finish() == 1);
    CHECK(outcomes(runner).empty());
  }
  {
    OnTerminal approved(runner, {"apply"});
    approved.expect(kPrompt);
    runner.write_manifest(fleet_of(2));
    approved.type("yes\n");
    CHECK(approved.finish() == 0);
    CHECK_THAT(approved.screen(), contains("2 created") && contains("\x1b["));
    CHECK(approved.screen().find("2 to create") == approved.screen().rfind("2 to create"));
  }
  OnTerminal overtaken(runner, {"apply"});
  overtaken.expect(kPrompt);
  host.apply(fleet_of(5));
  overtaken.type("yes\n");
  CHECK(overtaken.finish() == 1);
  CHECK_THAT(overtaken.screen(), contains("the plan is stale"));
  CHECK(planned_changes(host).empty());
}

TEST_CASE("Ctrl-C, a killed client and a stopped or killed server each free the lock, and the next apply finishes") {
  Home host(without_vms());
  Runner runner(host, {"--role", "apply", "--name", "deploy"});
  runner.apply(fleet_of(1));

  runner.write_manifest(fleet_of(2));
  {
    StuckApply stuck(host, runner);
    stuck.apply.process.signal(SIGINT);
    const Finished finished = stuck.apply.finish();
    CHECK(finished.exit_code == 1);
    CHECK_THAT(finished.err,
               contains("Left undone: create sandbox.dev[1]") && contains("Apply interrupted: 0 steps done"));
    wait_until_unlocked(runner);
  }
  runner.write_manifest(fleet_of(3));
  {
    StuckApply stuck(host, runner);
    stuck.apply.process.kill();
    wait_until_unlocked(runner);
  }
  runner.write_manifest(fleet_of(4));
  {
    ServerCopy copy = start_server_copy(host);
    runner.environment().at("SPACE_SERVER") = copy.url;
    StuckApply stuck(host, runner);
    copy.started.process.signal(SIGTERM);
    CHECK_THAT(stuck.apply.finish().err, contains("Apply interrupted"));
    wait_until_unlocked(runner);
    runner.environment().at("SPACE_SERVER") = runner.api().url();
  }
  {
    const ProcessIdentity server = identify_process(host.server_pid()).value();
    StuckApply stuck(host, runner);
    Process::adopt(server).value().kill();
    const Finished finished = stuck.apply.finish();
    CHECK(finished.exit_code == 1);
    CHECK_THAT(finished.err, contains("nothing is lost"));
  }
  host.checked({"apply", runner.fleet(), "--auto-approve", "--lock-timeout", "2m"});
  CHECK(host.space({"drift", runner.fleet()}).exit_code == 0);
  host.write_manifest(fleet_of(4));
  CHECK(outcomes(host) == Lines{"complete", "killed", "interrupted", "interrupted", "interrupted", "complete"});
}

TEST_CASE(
    "an apply waits for the lock aloud while its token lasts, and is then judged against what the holder applied") {
  const Home host(without_vms());
  Runner runner(host, {"--role", "apply", "--name", "deploy"});
  const TestCheckout checkout(runner.fleet());
  runner.write_manifest(fleet_of(1));
  checkout.commit("One");
  runner.checked({"apply", "--auto-approve"});
  const TestCheckout older = checkout.clone(runner.scratch() / "older");
  Json request = apply_request(runner);
  request.set("lock_timeout_ms", 2000);
  runner.write_manifest(fleet_of(2));
  checkout.commit("Two");

  BlockedWrites blocked(host);
  Started holder = runner.start({"apply", "--auto-approve"});
  blocked.await_apply();
  CHECK_THAT(refusal(runner, {"apply", "--auto-approve"}), contains("is locked by") && contains("via token deploy"));
  const ApiReply waited = send_run(runner.api(), "/v1/fleets/test/apply", request);
  CHECK_THAT(waited.body, contains(R"({"type":"heartbeat"})"));
  CHECK(last_event(waited)["error"]["code"] == "fleet_locked");
  CHECK(last_event(waited)["error"]["retryable"] == Json(true));
  CHECK_THAT(host.server_log(), contains(R"("code":"fleet_locked","message":"a run failed","request_id":")" +
                                         waited.headers.at("x-request-id")));

  Runner revoked(host, {"--role", "apply"});
  revoked.write_manifest(fleet_of(9));
  Started refused = revoked.start({"apply", "--auto-approve", "--lock-timeout", "1h"});
  wait_until("it waits", [&] { return refused.err().find("Waiting for the fleet's lock") != std::string::npos; });
  host.checked({"token", "revoke", revoked.api().checked("GET", "/v1/caller")["token_id"].as_string()});
  const Finished ended = refused.finish();
  CHECK(ended.exit_code == 1);
  CHECK_THAT(ended.err, contains("revoked"));

  Started waiter =
      runner.start({"apply", older.path(), "--auto-approve", "--lock-timeout", "5m", "--fail-on", "behind"});
  wait_until("it waits", [&] { return waiter.err().find("Waiting for the fleet's lock") != std::string::npos; });
  blocked.release();
  CHECK(holder.finish().exit_code == 0);
  const Finished behind = waiter.finish();
  CHECK(behind.exit_code == 3);
  CHECK_THAT(behind.out, contains("is behind the last applied commit"));
}

}  // namespace
}  // namespace space::test
