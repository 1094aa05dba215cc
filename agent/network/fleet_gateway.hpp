#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/network/gateway_process.hpp"
#include "agent/wire/report.hpp"
#include "agent/wire/terms.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

struct StampedSettings {
  wire::Settings settings;
  std::string stamp;  // empty until there are any
};

// Keeps one fleet's gateway serving the VMs that have policies, and running only while there are any.
// One thread at a time.
class FleetGateway {
 public:
  struct Service {
    std::shared_ptr<const Fd> netns;
    wire::Terms terms;
    gateway::Stamp stamp;
  };

  // `settings` outlives it.
  FleetGateway(const GatewayLaunch& launch, const Guarded<StampedSettings>& settings, const std::string& fleet)
      : fleet_(fleet), settings_(&settings), process_(launch, fleet) {}

  // These three return once the gateway does as asked.
  void settings_changed();
  void serve(const std::string& id, Service service);
  void drop(const std::string& id);
  // For the next reconcile().
  void remember(const std::string& id, Service service);
  // Makes the gateway serve exactly the VMs that we know.
  void reconcile();
  std::optional<wire::Fault> inspect(const std::string& id, const Service& service);

 private:
  void send_settings(const gateway::Reply& current);
  void hand_over(const std::string& id, const gateway::Reply& current);
  void replace_process();

  std::string fleet_;
  const Guarded<StampedSettings>* settings_;
  GatewayProcess process_;
  std::map<std::string, Service> services_;
};

}  // namespace space::agent
