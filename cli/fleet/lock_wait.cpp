#include "cli/fleet/lock_wait.hpp"

#include "cli/terminal.hpp"
#include "support/base/units.hpp"

namespace space::cli {

planner::LockWait lock_wait_of(const std::string& timeout) {
  try {
    return {.timeout = timeout == "0" ? 0ms : parse_duration(timeout),
            .on_wait = [](const planner::LockHolder& holder) {
              tell("Waiting for the fleet's lock, held by " + holder.text());
            }};
  } catch (Error& error) {
    error.add_context("--lock-timeout");
    throw;
  }
}

}  // namespace space::cli
