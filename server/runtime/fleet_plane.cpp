#include "server/runtime/fleet_plane.hpp"

#include <utility>

namespace space::server {
namespace {

constexpr const char* kEmbeddedNode = "local";

// It leaves no mark of what is undelivered: each later apply sends all values again.
class ServerDelivery final : public planner::Delivery {
 public:
  ServerDelivery(FleetPlane& plane, const Installation& installation, planner::Audience& audience)
      : Delivery(plane.node_name(), plane.node(), plane.database().session(), audience), installation_(&installation) {}

 private:
  planner::KeySource keys() const override { return installation_->keys(); }
  bool has_had_agent() const override { return true; }
  wire::Endpoint start_node() override { return installation_->nodes->endpoint(node_for_new(*installation_->nodes)); }
  void mark_undelivered(bool /*is_undelivered*/) override {}

  const Installation* installation_;
};

}  // namespace

FleetPlane::FleetPlane(const Installation& installation, std::string name)
    : FleetPlane(installation, std::move(name), find_node(*installation.nodes)) {}

FleetPlane::FleetPlane(const Installation& installation, std::string name, Node node)
    : ControlPlane(std::move(name), installation.databases->url(), std::move(node.name), std::move(node.endpoint)),
      installation_(&installation) {}

FleetPlane::Node FleetPlane::find_node(Nodes& nodes) {
  Node node{.name = kEmbeddedNode};
  try {
    node.name = node_for_new(nodes);
    // A call finds an agent that has restarted on another port.
    nodes.sender(node.name)({.target = "/v1/node"});
    node.endpoint = nodes.endpoint(node.name);
  } catch (const Error& error) {
    if (error.code() != "unreachable") throw;
  }
  return node;
}

std::unique_ptr<planner::Delivery> FleetPlane::delivery(planner::Audience& audience) {
  return std::make_unique<ServerDelivery>(*this, *installation_, audience);
}

std::string node_for_new(Nodes& nodes) {
  const std::vector<std::string> names = nodes.names();
  return names.empty() ? kEmbeddedNode : names.front();
}

}  // namespace space::server
