#pragma once

#include <functional>

#include "support/base/fd.hpp"
#include "support/base/guarded.hpp"
#include "support/base/undo.hpp"

namespace space::agent {

// Lets a VM break the channel to its daemon, and keep it broken for a while. Calls under way are then made again, and
// do not fail. Any thread may call it.
class ChannelGate {
 public:
  // `connect` must not wait. While the gate is closed, the result is a socket whose other end has gone.
  Fd dial(const std::function<Fd()>& connect);
  void end_connection();
  // Ends the connection, and lets none be made as long as the result lives.
  [[nodiscard]] Undo close();

 private:
  struct State {
    Fd last_dialled;
    bool closed = false;
  };

  Guarded<State> state_;
};

}  // namespace space::agent
