#include <csignal>

#include "support/base/text.hpp"
#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kPendingIds = "SELECT id FROM space.resources WHERE status = 'pending' ORDER BY id";
constexpr const char* kLastOutcome = "SELECT outcome FROM space.revisions ORDER BY number DESC LIMIT 1";

void check_settled(const Home& home, size_t sandboxes) {
  CHECK(planned_changes(home).empty());
  CHECK(home.json({"drift"})["findings"] == Json::array());
  CHECK(home.json({"ls"}).items().size() == sandboxes);
}

TEST_CASE("an apply that ends with goals in flight is finished by the next, under the same ids") {
  const Home home(without_vms());
  home.apply(fleet_of(1));
  const std::string url = home.database_url();
  int sandboxes = 1;
  const auto interrupt = [&](const std::function<void(OnTerminal&)>& blow) {
    home.write_manifest(fleet_of(sandboxes += 5));
    OnTerminal apply(home, {"apply"});
    apply.expect("Only \"yes\" goes on");
    Lines pending;
    {
      const FrozenAgent frozen(home.agent_pid());
      apply.type("yes\n");
      apply.expect("5 running");
      pending = sql(url, kPendingIds);
      blow(apply);
    }
    CHECK(apply.finish() != 0);
    CHECK(pending.size() == 5);
    CHECK(sql(url, kPendingIds) == pending);
    const std::string outcome = sql(url, kLastOutcome).at(0);

    home.checked({"apply", "--auto-approve"});
    check_settled(home, sandboxes);
    CHECK_THAT(home.checked({"ls"}), contains(pending.front()));
    return outcome + ": " + apply.screen();
  };

  interrupt([](OnTerminal& apply) { apply.process().kill(); });
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string end = interrupt([&](OnTerminal& apply) {
      apply.process().signal(signal);
      CHECK(apply.finish() == 1);
    });
    CHECK(end.starts_with("interrupted: "));
    CHECK_THAT(end, contains("Apply interrupted: 0 steps done and recorded, 0 failed, 5 left undone."));
  }
  const std::string cut = interrupt(
      [&](OnTerminal& /*apply*/) { sql(url, "SELECT pg_terminate_backend(backend_pid) FROM space.lock_holders"); });
  CHECK_THAT(cut, contains("lost the connection to the database") && contains("nothing is lost"));
}

TEST_CASE("after kill -9 of an apply of real VMs, the next leaves none doubled or orphaned") {
  Home home;
  home.write_manifest(fleet_of(3));
  for (const std::string moment : {"template.tiny: creating", "sandbox.dev[2]: creating"}) {
    Started apply = home.start({"apply", "--auto-approve"});
    const Deadline deadline(10min);
    while (apply.err().find(moment) == std::string::npos) REQUIRE((apply.process.alive() && deadline.pause(5ms)));
    apply.process.kill();
  }

  home.checked({"apply", "--auto-approve"});

  check_settled(home, 3);
  CHECK(running_vms(home) == 3);
  CHECK(home.exec("sandbox.dev[2]", "hostname").out == "dev-2\n");

  // The console is a guest's text: as it is in a pipe, and harmless on a terminal.
  home.exec("sandbox.dev[0]", R"(printf 'hello\033[2J\n' >/dev/console)");
  const std::string id = home.sandbox("sandbox.dev[0]")["id"].as_string();
  wait_until("the console shows it", [&] {
    return home.checked({"logs", "-C", home.scratch(), id}).find("hello\x1b[2J") != std::string::npos;
  });
  OnTerminal logs(home, {"logs", "sandbox.dev[0]"});
  CHECK(logs.finish() == 0);
  CHECK_THAT(logs.screen(), contains("hello\\x1b[2J"));

  home.checked({"destroy", "--auto-approve"});
  CHECK(running_vms(home) == 0);
}

TEST_CASE("a failed build stops only its sandbox, and the rest is recorded") {
  const Home home;
  home.write("broken.tar", "this is no archive");
  home.write_manifest(R"(
    templates: {broken: {from: {archive: ./broken.tar}}}
    egress: {web: {allow: [a.example.com]}}
    sandboxes: {dev: {template: broken, egress: web}}
  )");

  const Finished failed = home.space({"apply", "--auto-approve"});

  CHECK(failed.exit_code == 1);
  CHECK_THAT(failed.err,
             contains("error: cannot create template.broken: ") && contains("Left undone: create sandbox.dev"));
  CHECK(planned_changes(home) == Lines{"create sandbox.dev", "create template.broken"});
  CHECK(home.json({"show", "template.broken"})["state"] == "failed");
  CHECK_THAT(home.checked({"destroy", "--auto-approve"}), contains("2 deleted"));
}

}  // namespace
}  // namespace space::test
