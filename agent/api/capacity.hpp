#pragma once

#include <string>

#include "agent/node/node.hpp"
#include "agent/storage/store.hpp"
#include "agent/wire/report.hpp"

namespace space::agent {

// What this machine offers its sandboxes, overcommit included.
wire::Amounts capacity_of(const Store& store);
// What the goals of every fleet but one add up to.
wire::Amounts needs_of_others(const Node& node, const std::string& fleet);

}  // namespace space::agent
