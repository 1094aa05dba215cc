#pragma once

#include <stop_token>
#include <string>

#include "agent/sandbox/machine.hpp"
#include "agent/snapshot/catalog.hpp"

// Whether a sandbox has changed since a snapshot. It is judged from the snapshot itself, so a restart of the agent
// loses nothing. A guest that lies or does not answer can only cause a snapshot of itself more or less.
namespace space::agent {

// Has a guest that runs write out what it holds, if it will.
void flush_guest(const Machine& machine, const std::stop_token& stop);
// Empty if the guest does not run, or does not say.
std::string work_mark_of(const Machine& machine, const std::stop_token& stop);

// Whether the disk is still the very blocks that the snapshot has.
bool has_same_disk(const Machine& machine, const Catalog& catalog, const std::string& snapshot_id);
// Whether no process of the guest has run since a checkpoint.
bool has_been_still(const Machine& machine, const SnapshotNote& checkpoint, const std::stop_token& stop);

}  // namespace space::agent
