#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/node/node.hpp"
#include "agent/snapshot/snapshots.hpp"
#include "support/http/server.hpp"

namespace space::agent {

// Wakes a sandbox that is suspended.
using UseSandbox = std::function<void(const std::string& id, const Deadline& deadline)>;

// The other end of wire::SnapshotClient.
void add_snapshot_routes(std::vector<http::Route>& routes, Node& node, Snapshots& snapshots, const UseSandbox& use);

}  // namespace space::agent
