#include "cli/exec/local_terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "support/base/error.hpp"

namespace space::cli {

guest::TerminalSize terminal_size() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    winsize window{};
    if (ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_row > 0) return {window.ws_row, window.ws_col};
  }
  return {};
}

RawTerminal::RawTerminal() {
  termios settings{};
  if (tcgetattr(STDIN_FILENO, &settings) != 0) return;
  saved_ = settings;
  cfmakeraw(&settings);
  check_errno(tcsetattr(STDIN_FILENO, TCSANOW, &settings), "set up the terminal");
}

RawTerminal::~RawTerminal() {
  if (saved_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
}

}  // namespace space::cli
