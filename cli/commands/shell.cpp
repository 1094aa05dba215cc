#include <unistd.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/exec/attach.hpp"
#include "cli/terminal.hpp"

namespace space::cli {

void add_shell(Command& root) {
  const auto options = std::make_shared<ProcessOptions>();
  Command command = root.subcommand("shell", "Open a shell in a sandbox");
  options->declare(command);
  command.action([options] {
    // No login shell, whose profile would replace the template's PATH.
    const std::vector<std::string> argv{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec /bin/sh"};
    return run_attached(options->sandbox, options->start(argv, is_terminal(STDIN_FILENO)));
  });
}

}  // namespace space::cli
