#pragma once

#include <optional>
#include <string>

#include "agent/wire/driver_report.hpp"
#include "agent/wire/report.hpp"
#include "cli/stack/home.hpp"

namespace space::cli {

struct DriverStatus {
  wire::NodeInfo node;
  wire::DriverReport report;  // blank from an agent of a release that had one driver
};

// Asks the home's agent, if it runs. It starts nothing.
std::optional<DriverStatus> ask_agent_for_driver(const Home& home);

// Names the templates with a memory snapshot that `next` could not restore, as "template.a of fleet b (qemu 7.2.1)".
// Empty if there is none.
std::string outdated_snapshots(const wire::DriverReport& report, const wire::SnapshotOrigin& next);

}  // namespace space::cli
