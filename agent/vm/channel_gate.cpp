#include "agent/vm/channel_gate.hpp"

#include <sys/socket.h>

#include <array>

#include "support/base/error.hpp"

namespace space::agent {
namespace {

Fd dead_end() {
  std::array<int, 2> ends{};
  check_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  Fd(ends[1]).close();
  return Fd(ends[0]);
}

}  // namespace

Fd ChannelGate::dial(const std::function<Fd()>& connect) {
  const auto state = state_.lock();
  if (state->closed) return dead_end();
  Fd socket = connect();
  state->last_dialled = socket.duplicate();
  return socket;
}

void ChannelGate::end_connection() {
  if (const Fd connection = std::move(state_.lock()->last_dialled)) shutdown(connection.get(), SHUT_RDWR);
}

Undo ChannelGate::close() {
  state_.lock()->closed = true;
  end_connection();
  return Undo([this] { state_.lock()->closed = false; });
}

}  // namespace space::agent
