#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "planner/run/control_plane.hpp"
#include "server/runtime/databases.hpp"
#include "server/runtime/nodes.hpp"

namespace space::server {

// What a server has of its installation.
struct Installation {
  Databases* databases = nullptr;
  Nodes* nodes = nullptr;
  std::function<planner::KeySource()> keys;
};

// One request's own connections, since a run may hold them for long. It knows no operator's file but the one in force.
class FleetPlane final : public planner::ControlPlane {
 public:
  // `name` is what reports call the installation.
  FleetPlane(const Installation& installation, std::string name);

  std::unique_ptr<planner::Delivery> delivery(planner::Audience& audience) override;

 private:
  struct Node {
    std::string name;
    std::optional<wire::Endpoint> endpoint;
  };

  static Node find_node(Nodes& nodes);
  FleetPlane(const Installation& installation, std::string name, Node node);

  const Installation* installation_;
};

// The one that gets new resources.
std::string node_for_new(Nodes& nodes);

}  // namespace space::server
