#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/credentials/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("a value is set, revoked and unset in each scope, before or after its credential is declared") {
  const Home home(without_vms());
  home.write_manifest("");
  CHECK_THAT(set_value(home, "value-of-the-fleet", {"api"}),
             contains("Keep a copy of") && contains("credential.api is not declared yet"));
  CHECK(listed_values(home) == Lines{"credential.api fleet set?"});
  CHECK((fs::status(home.path() / "credential.key").permissions() & fs::perms::all) ==
        (fs::perms::owner_read | fs::perms::owner_write));

  const Finished applied = home.apply(fleet_of(2) + R"(
credentials: {api: {}, empty: {}}
pools: {agents: {template: tiny, warm: 0, max: 1}})");
  CHECK_THAT(applied.err, contains("credential.empty has no value: none was set") && !contains("credential.api has"));
  set_value(home, "value-of-the-pool", {"credential.api", "--pool", "agents"});
  set_value(home, "value-of-the-sandbox", {"api", "--sandbox", "sandbox.dev[1]"});
  set_value(home, "value-of-the-installation", {"api", "--installation"});
  CHECK_THAT(home.space({"credential", "revoke", "api"}).err, contains("sandbox.dev[1] has a value of its own"));
  home.checked({"credential", "revoke", "api", "--sandbox", "dev[0]"});
  CHECK(listed_values(home) == Lines{"api installation set?", "credential.api fleet revoked",
                                     "credential.api pool.agents set", "credential.api sandbox.dev[0] revoked",
                                     "credential.api sandbox.dev[1] set", "credential.empty fleet missing"});
  home.checked({"credential", "unset", "api", "--sandbox", "dev[0]"});
  CHECK(listed_values(home).size() == 5);
  CHECK_THAT(home.checked({"credential", "ls"}), contains("pool.agents") && !contains("value-of"));
  CHECK_THAT(join(sql(home.database_url(), "SELECT v::text FROM space.credential_values v"), ""),
             !contains("value-of"));
  CHECK(sql(home.database_url(), "SELECT revision FROM space.fleets") == Lines{"1"});
  check_in_step(home);

  const auto refusal = [&](const Arguments& arguments, std::string_view input = "value-of-a-mistake") {
    const Finished run = home.space(arguments, input);
    CHECK(run.exit_code == 1);
    CHECK_THAT(run.out + run.err, !contains("value-of"));
    return run.err;
  };
  CHECK_THAT(refusal({"credential", "set", "api", "value-of-an-argument"}), contains("never an argument"));
  CHECK_THAT(refusal({"credential", "set", "api=value-of-an-argument"}), contains("not the name of a credential"));
  CHECK_THAT(refusal({"credential", "set", "api"}, ""), contains("is empty"));
  CHECK_THAT(refusal({"credential", "set", "api"}, "value-of\nX-Other: header"), contains("more than one line"));
  CHECK_THAT(refusal({"credential", "set", "api", "--sandbox", "dev[7]"}), contains("sandbox.dev[7]"));
  CHECK_THAT(refusal({"credential", "set", "api", "--sandbox", "pool.agents"}), contains("is not a sandbox"));
  CHECK_THAT(refusal({"credential", "set", "api", "--pool", "agents", "--installation"}), contains("one scope"));
  CHECK_THAT(refusal({"credential", "revoke", "emtpy"}), contains("did you mean credential.empty?"));
  CHECK_THAT(refusal({"credential", "unset", "empty"}), contains("nothing is set"));

  OnTerminal terminal(home, {"credential", "set", "api"});
  terminal.expect("The value of credential.api for fleet test:");
  terminal.type("value-of-the-fleet\n");
  CHECK(terminal.finish() == 0);
  CHECK_THAT(terminal.screen(), contains("had been revoked") && !contains("value-of"));
}

TEST_CASE("slow: sets that run at once each take a generation of their own") {
  Home home(without_vms());
  home.apply("credentials: {api: {}}");
  write_file(home.scratch() / "value", "value-of-everyone");
  std::vector<Started> runs;
  for (int index = 0; index < 6; ++index) {
    const Fd input = Fd::open(home.scratch() / "value", O_RDONLY);
    runs.push_back(home.start({"credential", "set", fmt::format("api-{}", index % 3)}, input.get()));
  }
  for (Started& run : runs) {
    const Finished finished = run.finish();
    INFO(finished.err);
    CHECK(finished.exit_code == 0);
  }
  CHECK(sql(home.database_url(), "SELECT generation FROM space.credential_store") == Lines{"6"});
  CHECK(sql(home.database_url(), "SELECT count(DISTINCT generation) FROM space.credential_values") == Lines{"3"});
  CHECK(home.space({"credential", "sync"}).err.empty());
}

TEST_CASE("a missing or wrong key is named, and loses nothing") {
  Home home(without_vms());
  home.environment()["TOKEN"] = "value-of-the-variable";
  home.apply("credentials: {api: {from: {env: TOKEN}}, other: {}}");
  set_value(home, "value-of-the-other", {"other"});
  const fs::path key_file = home.path() / "credential.key";
  const std::string key = read_file(key_file);

  fs::remove(key_file);
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains(key_file.string() + " is missing"));
  CHECK_FALSE(fs::exists(key_file));
  check_in_step(home);
  CHECK(listed_values(home).size() == 2);
  write_file(key_file, "not a key");
  CHECK_THAT(refusal_of(home, {"credential", "revoke", "api"}), contains("is not a key of 64"));
  write_file(key_file, std::string(64, 'a'));
  CHECK_THAT(refusal_of(home, {"credential", "revoke", "api"}), contains("is not the key that sealed them"));

  home.environment()["SPACE_CREDENTIAL_KEY"] = key;
  CHECK(apply_again(home).empty());

  // A row that is copied over another does not open there.
  sql(home.database_url(),
      "UPDATE space.credential_values SET sealed = (SELECT sealed FROM space.credential_values "
      "WHERE name = 'credential.api') WHERE name = 'credential.other'");
  CHECK_THAT(set_value(home, "value-of-a-third", {"third"}), contains("credential.other in fleet test was altered"));

  home.environment().erase("SPACE_CREDENTIAL_KEY");
  CHECK_THAT(refusal_of(home, {"credential", "reset"}), contains("--auto-approve"));
  CHECK_THAT(home.checked({"credential", "reset", "--auto-approve"}), contains("Forgot 3 values"));
  CHECK_THAT(apply_again(home), contains("Stored a new value of credential.api"));
}

TEST_CASE("a database that is empty or old neither wipes the node's values nor is blocked without a word") {
  const Home home(without_vms());
  home.apply("credentials: {api: {}}");
  set_value(home, "value-the-first", {"api"});
  set_value(home, "value-the-second", {"api"});
  const auto set_is_refused = [&](const std::string& value) {
    const Finished run = home.space({"credential", "set", "api"}, value);
    CHECK(run.exit_code == 1);
    CHECK_THAT(run.err, contains("NOT IN FORCE") && contains("sync --overwrite-node"));
    return run.err;
  };

  sql(home.database_url(), "UPDATE space.credential_store SET generation = generation - 1");
  CHECK_THAT(set_is_refused("value-of-an-old-copy"), contains("later values"));
  set_is_refused("value-that-would-overtake");
  home.checked({"credential", "sync", "--overwrite-node"});
  set_value(home, "value-the-third", {"api"});

  sql(home.database_url(), "DROP SCHEMA space CASCADE");
  home.checked({"import"});
  CHECK_THAT(apply_again(home), contains("1 value that this database does not know"));
  set_is_refused("value-of-a-new-database");
  // With the node's own values, there is nothing to lose.
  set_value(home, "value-the-third", {"api"});
  CHECK(apply_again(home).empty());
}

TEST_CASE("a change that the node did not take is told loudly, and the next command delivers it") {
  const Home home(without_vms());
  home.apply("credentials: {api: {}}");
  set_value(home, "value-of-the-fleet", {"api"});
  home.kill_agent();
  const fs::path node_file = home.agent_data() / "node.json";
  const std::string node = read_file(node_file);
  write_file(node_file, "no agent can start with this");

  CHECK_THAT(refusal_of(home, {"credential", "revoke", "api"}), contains("NOT IN FORCE: node local did not take"));
  CHECK(listed_values(home) == Lines{"credential.api fleet revoked"});
  CHECK(fs::exists(home.path() / "undelivered"));

  write_file(node_file, node);
  home.checked({"ls"});
  CHECK_FALSE(fs::exists(home.path() / "undelivered"));
}

TEST_CASE("slow: a home that shares the database says which fleets it cannot reach, and needs no key for its own") {
  const Home first(without_vms());
  first.apply("credentials: {api: {}}");
  set_value(first, "value-of-the-fleet", {"api"});
  Home second({{"SPACE_ACCEL", "none"}, {"SPACE_DATABASE_URL", first.database_url()}});

  CHECK_THAT(second.apply("version: 1\nfleet: second\negress: {web: {}}").err, contains("credential.key is missing"));

  second.environment()["SPACE_CREDENTIAL_KEY"] = read_file(first.path() / "credential.key");
  CHECK_THAT(refusal_of(second, {"credential", "revoke", "api", "-C", first.fleet()}),
             contains("NOT IN FORCE for the fleets of another machine or SPACE_HOME: test"));
  CHECK(listed_values(first) == Lines{"credential.api fleet revoked"});
}

}  // namespace
}  // namespace space::test
