#include "tests/e2e/firecracker/rig.hpp"

#include <fcntl.h>

#include "support/base/program.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

bool have_firecracker() {
  // One that was named and is missing fails the test.
  if (setting("SPACE_FIRECRACKER") || find_program("firecracker")) return true;
  WARN("SKIPPED: there is no firecracker on the PATH, and SPACE_FIRECRACKER is not set");
  return false;
}

void Rig::boot(const Arguments& command, const Environment& environment) {
  const Fd output = Fd::open(folder_.path() / "output", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  Spawn spawn{.argv = {source_folder() / "tests/rig/run", "--disk", folder_.path() / "disk", "--share", build_folder()},
              .env = environment,
              .out = output.get(),
              .err = output.get()};
  spawn.argv.insert(spawn.argv.end(), command.begin(), command.end());
  host_ = Process::spawn(spawn);
}

void Rig::boot_to_test(const std::string& program, const std::string& filter, const Environment& environment) {
  boot({build_folder() / "tests" / program, filter, "--durations", "yes"}, environment);
}

void Rig::await_output(const std::string& text) const {
  const auto printed = [&] { return output().find(text) != std::string::npos; };
  wait_until("the emulated host prints " + text, [&] { return printed() || !host_->alive(); }, kRigLimit);
  INFO(output());
  REQUIRE(printed());
}

void Rig::cut_power() {
  if (host_) host_->kill();
}

std::string Rig::finish() {
  const std::optional<int> code = host_->wait(kRigLimit);
  INFO(output());
  REQUIRE(code.value_or(-1) == 0);
  // Catch2 2 succeeds when its filter picks nothing.
  REQUIRE(output().find("No tests ran") == std::string::npos);
  return output();
}

Environment rig_home() {
  // Anywhere else, these cases would open the machine's own /dev/kvm.
  REQUIRE(setting("SPACE_RIG"));
  return {{"SPACE_HOME", "/data/home"}, {"SPACE_ACCEL", "kvm"}};
}

}  // namespace space::test
