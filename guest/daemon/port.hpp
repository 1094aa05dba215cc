#pragma once

#include "guest/daemon/watches.hpp"
#include "guest/protocol/frames.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// The virtio-serial port. It stays open for good, and only the marker tells one connection from the next, since a
// guest that was restored may never see its host hang up. SIGIO must be blocked before it opens.
class Port {
 public:
  Port();

  void watch(Watches& watches);
  // With no host, poll reports a hang-up without end. So the port is left unwatched until SIGIO tells of a change.
  void on_sigio() { hung_up_ = false; }
  void flush();

  FrameReader& incoming() { return incoming_; }
  FrameWriter& outgoing() { return outgoing_; }

 private:
  void on_ready(short events);

  Fd device_;
  bool hung_up_ = false;
  FrameReader incoming_;
  FrameWriter outgoing_;
};

}  // namespace space::guest
