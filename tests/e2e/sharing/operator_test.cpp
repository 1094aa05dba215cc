#include "tests/e2e/harness/operator_file.hpp"
#include "tests/e2e/sharing/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("the operator's store is shown by a plan and tried by each node, and its key outlasts the credential key") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply("egress: {web: {allow: [good.test]}}");
  const fs::path blocked = home.scratch() / "blocked";
  write_file(blocked, "");
  write_operator_file(home, fmt::format("store: {{folder: {}/store}}", blocked.string()));
  CHECK_THAT(home.checked({"plan"}), contains("store.location") && contains(blocked.string()));
  const Finished applied = home.space({"operator", "apply"});
  CHECK(applied.exit_code == 0);
  CHECK_THAT(applied.err, contains("node local cannot use the installation's store"));

  fs::remove(blocked);
  CHECK_THAT(home.space({"operator", "apply"}).err, !contains("cannot use"));
  CHECK(home.json({"plan"})["has_changes"] == Json(false));
  const fs::path keys = home.agent_data() / "shelves/installation-keys";
  const std::vector<std::string> names = list_folder(keys);
  REQUIRE(names.size() == 1);
  const std::string key = read_file(keys / names[0]).substr(0, 64);
  CHECK_THAT(home.checked({"operator", "show", "--format", "json"}), contains("blocked/store") && !contains(key));
  CHECK_THAT(home.checked({"credential", "ls"}), !contains("store"));
  CHECK_THAT(home.agent_log(), !contains(key));

  // A node that has lost it gets the same one again.
  home.checked({"key", "rotate", "--installation"});
  home.checked({"credential", "reset", "--auto-approve"});
  fs::remove_all(keys);
  home.checked({"operator", "apply"});
  CHECK(list_folder(keys) == names);
}

}  // namespace
}  // namespace space::test
