#include <fmt/core.h>

#include "planner/state/session.hpp"
#include "support/base/text.hpp"
#include "support/crypto/sealing.hpp"
#include "tests/e2e/credentials/fixtures.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

std::string new_key() { return to_hex(random_bytes(32)); }

// All that the database gives to whoever has the installation's key too.
std::string in_database(const Home& home) {
  const std::string lines = read_file(home.path() / "credential.key");
  const auto key = crypto::SealingKey::parse(last_lines(lines, 1));
  std::string all;
  for (const std::string& text : sql(home.database_url(),
                                     "SELECT json_build_array(json_build_array(fleet, name, scope, holder), sealed) "
                                     "FROM space.credential_values")) {
    const Json row = Json::parse(text);
    all += key.open(row.items()[1].as_string(), "credential value " + row.items()[0].dump()).value().reveal();
  }
  return all;
}

// The same for the node's disk and its key.
std::string on_node(const Home& home) {
  const fs::path folder = home.agent_data() / "access";
  const auto key = crypto::SealingKey::parse(read_file(folder / "node.key"));
  return key.open(trim(read_file(folder / "values.sealed")), "values").value().reveal();
}

TEST_CASE("values pass under a credential's key, on to another and out again, in the database and on the node") {
  Home home(without_vms());
  const auto manifest = [&](std::string_view name, std::string_view key, std::string_view more = "") {
    return fmt::format(
        "{0}keys: {{one: {{file: {1}/one}}, two: {{file: {1}/two}}}}\ncredentials: {{{2}: {{from: {{env: TOKEN}}, "
        "{3}}}}}\n{4}",
        fleet_of(1), home.scratch().string(), name, key, more);
  };
  const auto check_under_key = [&] {
    CHECK_THAT(in_database(home) + on_node(home), !contains("value-of"));
    CHECK(home.json({"key", "ls"}).items().size() == 1);
  };
  write_file(home.scratch() / "one", new_key());
  write_file(home.scratch() / "two", new_key());
  home.environment()["TOKEN"] = "value-of-the-variable";
  home.apply(manifest("api", ""));
  set_value(home, "value-of-the-sandbox-1", {"api", "--sandbox", "dev[0]"});
  CHECK_THAT(on_node(home), contains("value-of-the-variable") && contains("value-of-the-sandbox-1"));

  home.apply(manifest("api", "key: one"));
  check_under_key();
  set_value(home, "value-of-the-sandbox-2", {"api", "--sandbox", "dev[0]"});
  check_under_key();
  home.apply(manifest("login", "key: one", "moved: [{from: credential.api, to: credential.login}]"));
  check_under_key();
  check_in_step(home);

  // While the key is away, nothing is stored under a weaker one, and an apply with the same source needs none.
  fs::rename(home.scratch() / "one", home.scratch() / "away");
  CHECK_THAT(home.space({"credential", "set", "login"}, "value-of-nothing").err, contains("one is missing"));
  CHECK_THAT(apply_again(home), !contains("Stored"));
  home.write_manifest(manifest("login", "key: two"));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("cannot leave the key that it is under"));
  CHECK(home.json({"key", "ls"}).items().at(0)["status"] == "refused");
  const std::string newer = new_key();
  write_file(home.scratch() / "one", read_file(home.scratch() / "away") + '\n' + newer);
  CHECK_THAT(home.checked({"key", "rotate"}), contains("Rewrapped 1 data key"));
  write_file(home.scratch() / "one", newer);
  apply_again(home);
  check_under_key();
  CHECK(home.json({"key", "ls"}).items().at(0)["key"] == "key.two");

  home.checked({"credential", "revoke", "login"});
  CHECK_THAT(apply_again(home), contains("that was revoked, so it was not stored"));
  home.apply(manifest("login", ""));
  CHECK_THAT(in_database(home), contains("value-of-the-sandbox-2"));
  CHECK(home.json({"key", "ls"}).items().empty());
}

// released_value.sql has a value as the last release before customers' keys sealed it, with this key.
TEST_CASE("what the last release sealed opens, and passes to a new key of the installation") {
  const std::string first(64, '2');
  const std::string rows = read_file(source_folder() / "tests/e2e/credentials/released_value.sql");
  Home home(without_vms());
  const fs::path file = home.path() / "credential.key";
  home.apply("credentials: {api: {}}");
  write_file(file, first);
  planner::Session(home.database_url()).write([&](const planner::Query& query) { query(rows, {}); });
  home.checked({"credential", "sync"});
  CHECK_THAT(on_node(home), contains("value-of-the-release"));

  CHECK_THAT(home.checked({"key", "rotate", "--installation"}), contains("Sealed 1 value"));
  CHECK_THAT(read_file(file), Catch::Matchers::StartsWith(first + '\n'));
  const std::string second(last_lines(read_file(file), 1));
  CHECK_THAT(in_database(home), contains("value-of-the-release"));
  home.environment()["SPACE_CREDENTIAL_KEY"] = first;
  CHECK_THAT(refusal_of(home, {"credential", "sync"}), contains("is not the key that sealed them"));

  // Two keys are also what a rotation leaves that is killed before its commit.
  const std::string third = new_key();
  home.environment()["SPACE_CREDENTIAL_KEY"] = second;
  CHECK_THAT(refusal_of(home, {"key", "rotate", "--installation"}), contains("holds no newer key"));
  home.environment()["SPACE_CREDENTIAL_KEY"] = second + "," + third;
  set_value(home, "value-of-the-installation", {"api", "--installation"});
  CHECK_THAT(home.checked({"key", "rotate", "--installation"}), contains("Sealed 2 values"));
  home.environment()["SPACE_CREDENTIAL_KEY"] = third;
  CHECK_THAT(home.space({"credential", "sync"}).err, !contains("altered") && !contains("error"));
  CHECK_THAT(on_node(home), contains("value-of-the-release") && contains("value-of-the-installation"));
}

}  // namespace
}  // namespace space::test
