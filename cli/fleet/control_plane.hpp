#pragma once

#include <memory>
#include <string>

#include "cli/stack/installation.hpp"
#include "planner/diff/observed.hpp"
#include "planner/fleet/isolation.hpp"
#include "planner/manifest/load.hpp"
#include "planner/report/plan_report.hpp"
#include "planner/state/database.hpp"

namespace space::cli {

// A command's connections to its installation.
class ControlPlane {
 public:
  explicit ControlPlane(Need need);

  const Installation& installation() const { return installation_; }
  planner::Database& database() { return database_; }
  planner::Nodes nodes() const { return {{installation_.node_name, agent_.get()}}; }
  // Throws "unreachable" if that node's agent does not run.
  const wire::Endpoint& endpoint_of(const std::string& node) const;

  // Warns of a node that does not answer, for commands whose result has no place to say so.
  planner::Observed refresh_aloud(const planner::FleetState& state) const;
  planner::PlanContext context_of(const planner::Plan& plan, const planner::Observed& observed) const;
  planner::Accelerators accelerators(const planner::Observed& observed) const {
    return {{installation_.node_name, accelerator(observed)}};
  }

 private:
  std::string accelerator(const planner::Observed& observed) const;

  Installation installation_;
  planner::Database database_;
  std::unique_ptr<wire::AgentClient> agent_;
};

// Throws "unreachable" unless each node that was asked has answered, and as the machine that state knows.
void require_every_node(const planner::Observed& observed);

// Loads a manifest with the kinds that ship, and tells its warnings.
planner::Manifest read_manifest(const std::string& path, const planner::LoadOptions& options = {});
// The same fleet with nothing in it. It works while the manifest is wrong.
planner::Manifest emptied_manifest(const std::string& path);

planner::Style stdout_style();
void print_json(const Json& json);

}  // namespace space::cli
