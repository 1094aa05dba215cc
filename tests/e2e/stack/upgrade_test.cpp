#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("an agent of an earlier release is replaced before a change, and its settings stay") {
  Home home(Environment{{"SPACE_ACCEL", "none"}, {"SPACE_KEEP_DISKS", "30d"}});
  home.apply("egress: {web: {allow: [a.test]}}");
  const pid_t old = home.agent_pid();
  const fs::path records = home.path() / "agent.jsonl";
  std::string lines = read_file(records);
  lines.replace(lines.find("goals_version"), 1, "x");
  write_file(records, lines);
  home.environment().erase("SPACE_KEEP_DISKS");

  home.checked({"plan"});
  CHECK(home.agent_pid() == old);

  home.apply("egress: {web: {allow: [{host: a.test, methods: [GET]}]}}");
  CHECK(home.agent_pid() != old);
  CHECK_THAT(read_file("/proc/" + std::to_string(home.agent_pid()) + "/environ"), contains("SPACE_KEEP_DISKS=30d"));
}

}  // namespace
}  // namespace space::test
