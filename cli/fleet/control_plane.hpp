#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/stack/installation.hpp"
#include "planner/manifest/load.hpp"
#include "planner/run/control_plane.hpp"

namespace space::cli {

// A command's connections to this machine's installation.
class ControlPlane final : public planner::ControlPlane {
 public:
  explicit ControlPlane(Need need) : ControlPlane(open_installation(need)) {}

  const Installation& installation() const { return installation_; }
  // Warns of a node that does not answer, for commands whose result has no place to say so.
  planner::Observed refresh_aloud(const planner::FleetState& state) const;

  std::unique_ptr<planner::Delivery> delivery(planner::Audience& audience) override;
  std::optional<planner::OperatorFile> own_operator_file() const override;
  std::optional<std::vector<planner::Sourced>> own_operator_sources(const planner::OperatorFile& file,
                                                                    std::vector<std::string>& news) const override;
  void collect_audit() override;

 private:
  explicit ControlPlane(Installation installation);
  bool is_likely_emulated() const override { return installation_.likely_emulated; }

  Installation installation_;
};

// Loads a manifest with the kinds that ship, and tells its warnings.
planner::Manifest read_manifest(const std::string& path, const planner::LoadOptions& options = {});
// The same fleet with nothing in it. It works while the manifest is wrong.
planner::Manifest emptied_manifest(const std::string& path);

planner::Style stdout_style();
void print_json(const Json& json);

}  // namespace space::cli
