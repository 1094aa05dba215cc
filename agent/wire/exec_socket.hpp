#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "agent/wire/exec.hpp"
#include "support/http/duplex.hpp"

namespace space::wire {

// A TCP connection to a port of a guest's loopback, over the private channel. It holds at most one chunk each way.
class GuestSocket final : public http::Duplex {
 public:
  // Throws "port_closed" if nothing listens. `stop` closes it.
  GuestSocket(CallDaemon call, uint16_t port, const std::stop_token& stop);
  ~GuestSocket() override;

  // These two throw "connection_reset".
  size_t read_some(std::span<char> buffer) override;
  void write(std::string_view bytes) override;
  void end_writing() override;
  void close() override { closed_.request_stop(); }

  // Whether the guest has sent its last. For the thread that reads.
  bool has_ended() const { return output_.exit.has_value(); }

 private:
  Deadline within(Duration limit) const { return {limit, closed_.get_token()}; }

  std::stop_source closed_;
  std::stop_callback<std::function<void()>> close_on_stop_;
  GuestProcess connection_;
  guest::Output output_;
  size_t taken_ = 0;
};

}  // namespace space::wire
