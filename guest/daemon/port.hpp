#pragma once

#include <memory>

#include "guest/daemon/loop.hpp"
#include "guest/protocol/frames.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// The daemon's end of the channel. Bytes that were meant for one connection may reach the next, which passes over them.
class Port {
 public:
  // The kind that this VM has. SIGIO and SIGPIPE must be blocked.
  static std::unique_ptr<Port> open();
  virtual ~Port() = default;

  // Before each turn of the loop.
  virtual void watch() = 0;
  virtual void on_sigio() {}
  virtual void flush() = 0;

  FrameReader& incoming() { return incoming_; }
  FrameWriter& outgoing() { return outgoing_; }

 protected:
  uint32_t wanted_events() const { return outgoing_.unsent().empty() ? EPOLLIN : EPOLLIN | EPOLLOUT; }
  void send_to(const Fd& stream);
  // False at the end of the stream.
  bool receive_from(const Fd& stream);

 private:
  FrameReader incoming_;
  FrameWriter outgoing_;
};

}  // namespace space::guest
