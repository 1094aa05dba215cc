#include <unistd.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/exec/daemon_link.hpp"
#include "cli/terminal.hpp"
#include "support/base/text.hpp"

namespace space::cli {

void add_logs(Command& root) {
  const auto name = std::make_shared<std::string>();
  root.subcommand("logs", "Print the end of a sandbox's console")
      .required("SANDBOX", *name, "Its address or id")
      .action([name] {
        const std::string console = console_of(*name);
        // The guest wrote it, and must not get to steer a terminal.
        print(is_terminal(STDOUT_FILENO) ? printable(console) : console);
        return 0;
      });
}

}  // namespace space::cli
