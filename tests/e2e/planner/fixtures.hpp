#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// For a home whose real agent boots nothing.
Environment without_vms();
// A template called tiny, and so many of sandbox.dev.
std::string fleet_of(int sandboxes);
// Such as "create sandbox.dev[0]".
Lines planned_changes(const Home& home);
size_t running_vms(const Home& home);
// Fails the test unless the plan is empty and nothing has drifted.
void check_in_step(const Home& home);
// The stderr of a command that must fail.
std::string refusal_of(const Home& home, const Arguments& arguments);
// The first column of what a statement gives.
Lines sql(const std::string& url, const std::string& statement);

// `space` with a terminal for its stdin, stdout and stderr. It is killed when this ends.
class OnTerminal {
 public:
  OnTerminal(const Home& home, const Arguments& arguments);
  ~OnTerminal() { process_.kill(); }

  Process& process() { return process_; }
  void type(std::string_view text) const;
  // Waits until the screen has shown `text`.
  void expect(const std::string& text);
  // Waits for its end, and returns its exit code.
  int finish();
  // All that it has shown.
  const std::string& screen() const { return screen_; }

 private:
  void read_screen();

  Fd terminal_;
  Process process_;
  std::string screen_;
};

// Stops the agent while it lives, so that an apply's goals stay in flight.
class FrozenAgent {
 public:
  explicit FrozenAgent(pid_t pid);
  ~FrozenAgent();

 private:
  Process agent_;
};

}  // namespace space::test
