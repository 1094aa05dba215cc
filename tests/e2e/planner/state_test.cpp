#include <fmt/core.h>

#include <future>

#include "planner/state/database.hpp"
#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("of two applies one runs, the other is told who holds the lock, and the lock dies with its holder") {
  Home home(without_vms());
  home.write_manifest(fleet_of(3));
  home.write("other/fleet.yaml", "version: 1\nfleet: other\n" + fleet_of(1));
  OnTerminal holder(home, {"apply"});
  holder.expect("Only \"yes\" goes on");

  const Finished refused = home.space({"apply", "--auto-approve"});
  const planner::LockHolder us = planner::this_process();
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains(fmt::format("fleet test is locked by {}@{} (pid {}) since 2", us.user, us.host,
                                               holder.process().pid())));
  CHECK_THAT(home.checked({"plan"}), contains("is in progress"));
  const Finished drift = home.space({"drift", "--format", "json"});
  CHECK(drift.exit_code == 1);
  CHECK(Json::parse(drift.out)["status"] == "in_progress");
  home.checked({"apply", "other", "--auto-approve"});

  Started waiting = home.start({"apply", "--auto-approve", "--lock-timeout", "10m"});
  wait_until("the second apply waits", [&] { return waiting.err().find("Waiting for") != std::string::npos; });
  holder.process().kill();
  CHECK(waiting.finish().exit_code == 0);
  CHECK(home.json({"ls"}).items().size() == 3);
}

TEST_CASE("fleets share a database and a node, and leave each other alone") {
  Home home(without_vms());
  home.write_manifest(fleet_of(2));
  home.write("other/fleet.yaml", "version: 1\nfleet: other\n" + fleet_of(3));
  Started one = home.start({"apply", "--auto-approve"});
  Started two = home.start({"apply", "other", "--auto-approve"});
  CHECK(one.finish().exit_code == 0);
  CHECK(two.finish().exit_code == 0);
  const Json others = home.json({"ls", "other"});

  home.checked({"destroy", "--auto-approve"});

  CHECK(others.items().size() == 3);
  CHECK(home.json({"ls", "other"}) == others);
  CHECK_THAT(home.checked({"drift", "other"}), contains("No drift."));
}

TEST_CASE("migrations run once however many start together, and a newer database is refused") {
  const Home home(without_vms());
  home.write_manifest(fleet_of(1));
  home.checked({"plan"});
  const std::string url = home.database_url();

  std::vector<std::future<void>> starts(8);
  for (size_t index = 0; index < starts.size(); ++index) {
    starts[index] = std::async(std::launch::async, [&url, index] {
      planner::Database database(url);
      const planner::LockedFleet fleet(database, fmt::format("fleet-{}", index), {});
    });
  }
  for (auto& start : starts) CHECK_NOTHROW(start.get());
  CHECK(sql(url, "SELECT version FROM space.migrations") == Lines{"1", "2", "3", "4", "5", "6", "7", "8", "9"});

  sql(url, "INSERT INTO space.migrations (version) VALUES (99)");
  for (const Arguments& command : {Arguments{"plan"}, Arguments{"apply", "--auto-approve"}}) {
    const Finished refused = home.space(command);
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.err, contains("version 99") && contains("upgrade space"));
  }
}

TEST_CASE("each write checks the lock, and a row keeps any text") {
  const Home home(without_vms());
  home.write_manifest(fleet_of(1));
  home.checked({"plan"});
  planner::Database database(home.database_url());
  planner::LockedFleet fleet(database, "test", {});
  fleet.begin_revision();
  const planner::Record record{.id = "sandbox-a",
                               .address = {.kind = "sandbox", .name = "dev", .key = "a \"b\" {c}"},
                               .attributes = Json::object({{"text", std::string("a\0b\\u0000'é", 12)}}),
                               .uses = {"egress-a", "egress-b"},
                               .node = "local"};
  fleet.write({.saved = {record}});
  const planner::Record back = database.read("test").records.at(0);
  CHECK(back.address.text() == record.address.text());
  CHECK(back.attributes == record.attributes);
  CHECK(back.uses == record.uses);

  sql(home.database_url(), "UPDATE space.lock_holders SET since = now()");
  CHECK(error_of([&] { fleet.write({.removed = {record.id}}); }).code() == "lock_lost");
  sql(home.database_url(), "SELECT pg_terminate_backend(backend_pid) FROM space.lock_holders");
  wait_until("the lock is gone", [&] { return !planner::Database(home.database_url()).read("test").locked_by; });
  CHECK(error_of([&] { fleet.write({.removed = {record.id}}); }).code() == "database_unreachable");
  CHECK(sql(home.database_url(), "SELECT id FROM space.resources") == Lines{record.id});
}

TEST_CASE("with the database down, apply says so and loses nothing") {
  const Home server(without_vms());
  server.write_manifest(fleet_of(1));
  server.checked({"plan"});
  Home home(without_vms());
  home.environment()["SPACE_DATABASE_URL"] = server.database_url();
  home.apply(fleet_of(2));
  const Json before = home.json({"ls"});

  server.checked({"local", "down"});
  home.write_manifest(fleet_of(3));
  const Finished failed = home.space({"apply", "--auto-approve"});
  CHECK(failed.exit_code == 1);
  CHECK_THAT(failed.err, contains("cannot reach the database"));

  server.checked({"plan"});
  CHECK(home.json({"ls"}) == before);
  CHECK(planned_changes(home) == Lines{"create sandbox.dev[2]"});
}

TEST_CASE("no error shows the database's password") {
  const TemporaryFolder no_server;
  const std::string place = "?host=" + no_server.path().string();
  for (const std::string& url : {"postgresql://ann:hunter2@/db" + place, "postgresql://ann:hunter2%zz@/db" + place,
                                 "postgresql://ann:hunter2/x@/db" + place, "postgresql://ann:x@y/hunter2@/db" + place,
                                 "user=ann password=x hunter2 host=" + no_server.path().string()}) {
    const Error error = error_of([&] { planner::Database database(url); });
    CHECK_THAT(error.cause() + error.remedy(), contains("database") && !contains("hunter2"));
  }
}

TEST_CASE("a database that was put back to an older copy stops the apply, and what it forgot is a stray") {
  const Home home(without_vms());
  home.apply(fleet_of(2));
  const std::string forgotten = home.sandbox("sandbox.dev[1]")["id"].as_string();
  sql(home.database_url(), "DELETE FROM space.resources WHERE address = 'sandbox.dev[1]'");
  sql(home.database_url(), "UPDATE space.resources SET generation = 0 WHERE address = 'sandbox.dev[0]'");

  const Finished stopped = home.space({"apply", "--auto-approve"});
  CHECK(stopped.exit_code == 1);
  CHECK_THAT(stopped.err, contains("node local is ahead of the database"));

  home.checked({"destroy", "--auto-approve"});
  CHECK_THAT(home.space({"drift"}).out, contains(forgotten + " (sandbox.dev[1]) is on node local, and not in state"));
}

}  // namespace
}  // namespace space::test
