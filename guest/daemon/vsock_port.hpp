#pragma once

#include "guest/daemon/port.hpp"

namespace space::guest {

// Firecracker's vsock. The listener outlives a snapshot, and no connection does. The host's newest one is served.
class VsockPort final : public Port {
 public:
  VsockPort();

  void watch() override { connection_.want(wanted_events()); }
  void flush() override;

 private:
  void accept_host();

  WatchedFd listener_;
  WatchedFd connection_;
};

}  // namespace space::guest
