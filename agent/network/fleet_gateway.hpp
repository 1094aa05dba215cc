#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/network/gateway_process.hpp"
#include "agent/wire/report.hpp"

namespace space::agent {

// Keeps one fleet's gateway serving the VMs that have policies, and running only while there are any.
// One thread at a time.
class FleetGateway {
 public:
  struct Service {
    Service(std::shared_ptr<const Fd> its_netns, std::vector<policy::Policy> its_policies);
    std::shared_ptr<const Fd> netns;
    std::vector<policy::Policy> policies;
    gateway::Stamp stamp;
  };

  FleetGateway(const GatewayLaunch& launch, const std::string& fleet) : fleet_(fleet), process_(launch, fleet) {}

  // These two return once the gateway does as asked.
  void serve(const std::string& id, Service service);
  void drop(const std::string& id);
  // For the next reconcile().
  void remember(const std::string& id, Service service);
  // Makes the gateway serve exactly the VMs that we know.
  void reconcile();
  std::optional<wire::Fault> inspect(const std::string& id, const Service& service);

 private:
  void hand_over(const std::string& id, const gateway::Reply& current);
  void replace_process();

  std::string fleet_;
  GatewayProcess process_;
  std::map<std::string, Service> services_;
};

}  // namespace space::agent
