#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "agent/gateway/control.hpp"
#include "support/base/fd.hpp"
#include "support/base/process.hpp"

namespace space::agent {

struct GatewayLaunch {
  std::filesystem::path folder;  // holds a folder for each fleet, with its gateway's record, socket and log
  std::filesystem::path program;
  std::function<bool()> before_exec;
};

// The agent's hold on one fleet's gateway, which outlives it. One thread at a time.
class GatewayProcess {
 public:
  // Adopts the fleet's gateway, if one runs.
  GatewayProcess(const GatewayLaunch& launch, std::string fleet);

  // False also once a call has failed: what the gateway then enforces is unknown, so it must be replaced.
  bool usable() const { return process_ && !failed_ && process_->alive(); }
  // Ends the gateway, if there is one, and starts one that serves no VM.
  void restart();
  void stop();
  // Throws "gateway_failed".
  gateway::Reply call(const gateway::Request& request, std::span<const int> fds = {});

 private:
  gateway::Reply exchange(const gateway::Request& request, std::span<const int> fds);

  const GatewayLaunch* launch_;
  std::string fleet_;
  std::filesystem::path folder_;
  std::optional<Process> process_;
  Fd control_;
  bool failed_ = false;
};

}  // namespace space::agent
