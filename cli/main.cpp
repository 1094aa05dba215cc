#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/command.hpp"
#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

// Otherwise the first file or socket that we open would take the place of a closed stdout, and be printed to.
void fill_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) check_errno(open("/dev/null", O_RDWR), "open /dev/null");
  }
}

// A relative SPACE_HOME names the same home with and without -C.
void anchor_home() {
  const char* home = std::getenv("SPACE_HOME");
  if (home != nullptr && *home != '\0') setenv("SPACE_HOME", fs::absolute(home).c_str(), 1);
}

int run_program(std::vector<std::string> arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  const RunnerGuard guard;
  try {
    fill_standard_descriptors();
    anchor_home();
    program_path();
    return run_command_line(std::move(arguments), add_all_commands);
  } catch (const Error& error) {
    if (error.code() == "closed_output") return 128 + SIGPIPE;
    tell_error(error);
  } catch (const std::exception& failure) {
    tell_error(Error("internal", failure.what()));
  }
  return 1;
}

}  // namespace
}  // namespace space::cli

int main(int argc, char** argv) {
  const int code = space::cli::run_program({argv + 1, argv + argc});
  // cpprestsdk's threads cannot be joined, and may still be closing a connection while exit() destroys what they use.
  std::fflush(nullptr);
  std::_Exit(code);
}
