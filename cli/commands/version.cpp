#include "cli/command.hpp"
#include "cli/terminal.hpp"

namespace space::cli {

void add_version(Command& root) {
  root.subcommand("version", "Print the version").action([] {
    print("space " SPACE_VERSION "\n");
    return 0;
  });
}

}  // namespace space::cli
