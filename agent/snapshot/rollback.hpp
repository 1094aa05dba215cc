#pragma once

#include <functional>
#include <optional>

#include "agent/snapshot/snapshots.hpp"

// A rollback is noted before it begins, and the sandbox's own disk stays beside the new one until it has ended. So
// whoever finds the note can finish it, or undo it. All calls are made in the sandbox's turn.
namespace space::agent {

// Notes it, or refuses it with nothing changed. Whoever finishes it lists `recovery` among the sandbox's.
void begin_rollback(Snapshots& snapshots, const Attempt& attempt, const wire::RestoreRequest& request,
                    const std::optional<wire::Recovery>& recovery = {});
// Does nothing unless one is noted. `reach` brings the sandbox to its goal from what it then has. After a failure the
// sandbox has its own disk again, and after a stop the note stays.
void finish_rollback(Snapshots& snapshots, const Attempt& attempt, const std::function<void()>& reach);
// Frees a disk that a killed agent had no more use for.
void drop_former_disk(const Machine& machine);

// Throws "snapshot_mismatch" unless a checkpoint's VM can go on as this sandbox.
void require_same_machine(const wire::Snapshot& checkpoint, const wire::SandboxSpec& spec, const char* remedy);

}  // namespace space::agent
