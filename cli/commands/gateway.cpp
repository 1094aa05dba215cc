#include "agent/gateway/gateway.hpp"

#include <memory>

#include "cli/command.hpp"

namespace space::cli {

void add_gateway(Command& root) {
  const auto fleet = std::make_shared<std::string>();
  root.subcommand("gateway", "").required("fleet", *fleet, "The fleet whose sandboxes it serves").action([fleet] {
    gateway::run(*fleet);
    return 0;
  });
}

}  // namespace space::cli
