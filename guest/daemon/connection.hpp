#pragma once

#include <cstdint>
#include <optional>

#include "guest/daemon/entry.hpp"

namespace space::guest {

// A TCP connection to a port of the loopback address.
class Connection final : public Entry {
 public:
  explicit Connection(uint16_t port);

  bool connected() const { return in_.has_value(); }
  bool refused() const { return !connected() && !pending_; }

  bool running() const override { return connected() && (!out_->ended() || !in_->state().closed); }
  bool lingers() const override { return connected() && in_->flushing(); }
  Output read(const Read& read, size_t limit) override;
  InputStream& input() override;

 private:
  // Begins to connect to the next address, if there is one.
  void dial();
  void on_dialled();
  void require_connected() const;

  uint16_t port_;
  int tries_ = 0;
  WatchedFd pending_;
  Buffer received_;
  std::optional<InputStream> in_;
  std::optional<OutputStream> out_;
};

}  // namespace space::guest
