#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/gateway/connection_internal.hpp"
#include "support/base/fd.hpp"

namespace space::gateway {

// Serves one VM on the listeners in its namespace. That they are its own is all that the gateway knows it by.
// Destroying this closes them and resets the VM's connections.
class Entrance {
 public:
  Entrance(const Executor& executor, std::string id, Fd streams, Fd dns);
  Entrance(const Entrance&) = delete;
  Entrance& operator=(const Entrance&) = delete;
  ~Entrance();

  // Ends the open connections that they forbid.
  void set_policies(std::vector<policy::Policy> policies);
  DecisionLog& log() { return guest_->log; }

 private:
  std::shared_ptr<Guest> guest_;
  std::shared_ptr<asio::ip::tcp::acceptor> streams_;
  std::shared_ptr<Descriptor> dns_;
};

}  // namespace space::gateway
