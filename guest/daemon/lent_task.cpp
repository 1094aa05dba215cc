#include "guest/daemon/lent_task.hpp"

#include <unistd.h>

#include "guest/daemon/console.hpp"
#include "guest/daemon/tasks.hpp"
#include "guest/protocol/messages.hpp"
#include "guest/protocol/trust.hpp"

namespace space::guest {

int run_lent_task(const std::vector<std::string>& argv) {
  // Anywhere else it is the shipped program, started by mistake, where a halt would do harm.
  if (argv.size() < 2 || argv[0] != kLentDaemon) {
    report("this program is the first process of a sandbox, and does nothing elsewhere");
    return 1;
  }
  unlink(kLentDaemon);
  try {
    run_task(argv[1], {argv.begin() + 2, argv.end()});
    return 0;
  } catch (const std::exception& error) {
    report(error.what());
    return kExitCannotRun;
  }
}

}  // namespace space::guest
