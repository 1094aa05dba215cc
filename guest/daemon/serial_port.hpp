#pragma once

#include "guest/daemon/port.hpp"

namespace space::guest {

// QEMU's virtio-serial port. It stays open for good, and only the marker tells one connection from the next, since a
// guest that was restored may never see its host hang up. SIGIO must be blocked before it opens.
class SerialPort final : public Port {
 public:
  SerialPort();

  void watch() override { device_.want(hung_up_ ? 0 : wanted_events()); }
  // With no host, epoll reports a hang-up without end. So the port is left unwatched until SIGIO tells of a change.
  void on_sigio() override { hung_up_ = false; }
  void flush() override { send_to(device_.fd()); }

 private:
  void on_ready(uint32_t events);

  WatchedFd device_;
  bool hung_up_ = false;
};

}  // namespace space::guest
