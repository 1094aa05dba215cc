#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/wire/driver_report.hpp"

namespace space::agent {

// Fills in the host's kernel and processor.
wire::SnapshotOrigin on_this_host(wire::SnapshotOrigin origin);

// `folder` is a saved VM's.
void write_origin(const std::filesystem::path& folder, const wire::SnapshotOrigin& origin);
// Nothing for a snapshot of a release that kept no record. Throws "newer_format".
std::optional<wire::SnapshotOrigin> read_origin(const std::filesystem::path& folder);

// Why a checkpoint cannot go on here, if it cannot. The guest's kernel and daemon are in its memory, and do not count.
std::optional<std::string> obstacle_to_restore(const wire::SnapshotOrigin& then, bool then_on_kvm,
                                               const wire::SnapshotOrigin& now, bool now_on_kvm);

}  // namespace space::agent
