#include <fmt/core.h>

#include "agent/api/backend.hpp"

namespace space::agent {
namespace {

class Simulated final : public Resource {
 public:
  void reach(const Attempt& /*attempt*/) override {}
  void remove(const Record& /*record*/) override {}

  void inspect(const Record& record, wire::ResourceReport& report) override {
    const wire::Goal& goal = record.goal;
    if (goal.kind == "sandbox") report.machines.push_back({.id = goal.id, .state = goal.spec["state"].as_string()});
    if (goal.kind != "pool") return;
    for (int64_t index = 0; index < goal.spec["warm"].as_integer(); ++index) {
      report.machines.push_back({.id = fmt::format("{}.{}", goal.id, index), .state = "ready"});
    }
  }
};

class SimulatedBackend final : public Backend {
 public:
  wire::NodeInfo info() const override {
    return {.driver = "none", .accelerator = "none", .reason = "SPACE_ACCEL is none"};
  }
  std::shared_ptr<Resource> make(const std::string& /*kind*/, const std::string& /*fleet*/,
                                 const std::string& /*id*/) override {
    return resource_;
  }

 private:
  std::shared_ptr<Resource> resource_ = std::make_shared<Simulated>();
};

}  // namespace

std::unique_ptr<Backend> make_simulated_backend() { return std::make_unique<SimulatedBackend>(); }

}  // namespace space::agent
