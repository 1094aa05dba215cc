#include <fmt/core.h>

#include "tests/e2e/history/fixtures.hpp"

namespace space::test {
namespace {

std::string stopped_with(std::string_view disk) {
  return fmt::format(R"(
    templates: {{tiny: {{from: {{builtin: busybox}}, memory: 128MiB, disk: 1GiB}}}}
    sandboxes: {{dev: {{template: tiny, state: stopped, disk: {}}}}})",
                     disk);
}

TEST_CASE("no sandbox is deleted for a restore that cannot fit, or by a saved plan whose promise of a disk is void") {
  Home home;
  home.apply(stopped_with("2GiB"));
  home.apply(stopped_with("1GiB"));
  const Json id = home.sandbox("sandbox.dev")["id"];

  CHECK_THAT(refusal(home, {"apply", "--auto-approve", "--restore", "sandbox.dev"}), contains("give it `disk: 2GiB`"));

  CHECK_THAT(home.checked({"plan", "--destroy", "--out", "fleet.plan"}), contains("its disk is kept"));
  home.kill_agent();
  home.environment()["SPACE_KEEP_DISKS"] = "1h";
  CHECK_THAT(refusal(home, {"apply", "fleet.plan"}), contains("would not keep the disk of " + id.as_string()));
  CHECK(home.sandbox("sandbox.dev")["id"] == id);
}

}  // namespace
}  // namespace space::test
