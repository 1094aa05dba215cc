#pragma once

#include <optional>
#include <string>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

// Only there to end a hang, and below CTest's own limit.
constexpr Duration kRigLimit = 19min;

// False, after saying that the test is skipped, if there is no Firecracker to run.
bool have_firecracker();

// The emulated host of docs/rig.md, with a disk that lasts from boot to boot. It ends with this object or this thread.
class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { cut_power(); }

  // Boots it to run one command. Only variables whose names start with SPACE_ reach that.
  void boot(const Arguments& command, const Environment& environment = {});
  // Boots it to run the cases that `filter` picks from a program of build/tests.
  void boot_to_test(const std::string& program, const std::string& filter, const Environment& environment = {});
  // Fails the test if the command ends first.
  void await_output(const std::string& text) const;
  void cut_power();
  // Waits for the command's end, and fails the test unless it succeeded. Returns its output.
  std::string finish();

 private:
  std::string output() const { return read_file(folder_.path() / "output"); }

  TemporaryFolder folder_;
  std::optional<Process> host_;
};

// For the cases that run inside: a home on the host's disk, which is the same after each boot.
Environment rig_home();

}  // namespace space::test
