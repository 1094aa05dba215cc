#include "cli/fleet/prompt.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::cli {
namespace {

constexpr size_t kLongestTerminalLine = 4096;

Error cancelled() { return {"cancelled", "cancelled, and nothing was changed"}; }

// With its line break, or empty at the end of input.
std::string read_line() {
  std::array<char, kLongestTerminalLine> line{};
  return {line.data(), read_some(STDIN_FILENO, line)};
}

}  // namespace

void ask_for_approval(const std::string& question) {
  write_all(STDERR_FILENO, fmt::format("\n{} Only \"yes\" goes on: ", question));
  const std::string answer = read_line();
  if (answer.empty()) tell("");
  if (trim(answer) != "yes") throw cancelled();
}

std::string ask_secret(const std::string& question) {
  // A signal must not end the process while the terminal is mute.
  const std::stop_token stop = stop_on_signals();
  termios usual{};
  check_errno(tcgetattr(STDIN_FILENO, &usual), "read the terminal's settings");
  termios mute = usual;
  mute.c_lflag &= ~ECHO;
  check_errno(tcsetattr(STDIN_FILENO, TCSANOW, &mute), "turn off the terminal's echo");
  const Undo restore([&] {
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    tell("");
  });
  write_all(STDERR_FILENO, safe_for_runner(STDERR_FILENO, question + " "));
  while (!wait_for(STDIN_FILENO, POLLIN, {1min, stop})) {
    if (stop.stop_requested()) throw cancelled();
  }
  std::string line = read_line();
  if (line.empty()) throw cancelled();
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

}  // namespace space::cli
