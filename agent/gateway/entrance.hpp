#pragma once

#include <memory>
#include <unordered_map>

#include "agent/gateway/connection.hpp"
#include "agent/gateway/guest.hpp"
#include "support/base/fd.hpp"

namespace space::gateway {

// Serves one VM on the listeners in its namespace. That they are its own is all that the gateway knows it by.
// Destroying this closes them and resets the VM's connections.
class Entrance final : public Job {
 public:
  Entrance(Guest& guest, Fd streams, Fd dns);
  ~Entrance() override;

  // After a change of terms or settings: ends the connections and requests that they forbid.
  void reconsider();

 private:
  void run() override;
  void accept_stream();
  void welcome(Fd accepted);
  void answer_datagram();

  Guest& guest_;
  Watched streams_;
  Watched dns_;
  Time paused_until_;
  std::unordered_map<Connection*, std::unique_ptr<Connection>> connections_;
};

}  // namespace space::gateway
