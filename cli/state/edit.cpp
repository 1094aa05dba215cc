#include "cli/state/edit.hpp"

#include "cli/fleet/lock_wait.hpp"
#include "planner/history/revisions.hpp"

namespace space::cli {

StateEdit::StateEdit(ControlPlane& control, const std::string& fleet, const std::string& lock_timeout)
    : locked_(control.database(), fleet, lock_wait_of(lock_timeout)), state_(control.database().read(fleet)) {}

int64_t StateEdit::commit(const std::string& command, const planner::StateChange& change) {
  const int64_t revision = locked_.begin_revision();
  planner::record_command(locked_, state_.fleet, revision, command);
  locked_.write(change);
  locked_.end_revision("complete");
  return revision;
}

}  // namespace space::cli
