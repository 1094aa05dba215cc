#pragma once

#include <functional>
#include <string>

#include "tests/e2e/matrix/sites.hpp"

namespace space::test {

// egress.web, by the names that cases.py uses: "strict" and "public" are tested, and "wide" and "raw" are the controls.
policy::Policy matrix_policy(std::string_view name);

// A guest that can run client.py, beside a sibling that has the policy "wide" on the same gateway.
struct Subject {
  std::function<void(const policy::Policy&)> enforce;
  // Runs client.py with these arguments, and gives its output.
  std::function<std::string(const std::string&)> client;
  // Runs a script in the sibling.
  std::function<std::string(const std::string&)> sibling;
  fs::path gateway_log;
  // Of a server on the node's loopback.
  std::string node_port;
  // The row that cannot hold for this subject, if any.
  std::string except_row;
};

// Logs the marks in all frames on a VM's tap to tap.log, before any rule has seen them.
void capture_tap(World& world, int link_netns);

// Runs every case and its control, and judges them by the servers' logs and the captures.
void check_matrix(World& world, const Sites& sites, const Subject& subject);

}  // namespace space::test
