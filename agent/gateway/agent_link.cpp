#include "agent/gateway/agent_link.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

#include "agent/gateway/control.hpp"
#include "support/base/log.hpp"
#include "support/base/unix_socket.hpp"

namespace space::gateway {

AgentLink::AgentLink(Lane& lane, Fd socket, Obey obey, std::function<void(AgentLink&)> discard)
    : Job(lane), socket_(*this, std::move(socket)), obey_(std::move(obey)), discard_(std::move(discard)) {}

void AgentLink::run() {
  try {
    if (unsent_.empty() ? read_request() : send_reply()) return;
  } catch (const std::exception& error) {
    log::warning("lost the agent: {}", error.what());
  }
  std::exchange(discard_, nullptr)(*this);
}

bool AgentLink::read_request() {
  pollfd waiting{.fd = socket_.get(), .events = POLLIN};
  if (poll(&waiting, 1, 0) == 0) return true;
  std::array<char, 65536> buffer;
  const size_t count = receive_with_fds(socket_.get(), buffer, fds_);
  if (count == 0 || line_.size() > kMaxControlLine) return false;
  line_.append(buffer.data(), count);
  if (line_.ends_with('\n')) unsent_ = obey_(std::exchange(line_, {}), std::exchange(fds_, {}));
  wake();
  return true;
}

bool AgentLink::send_reply() {
  const ssize_t count = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN;
  unsent_.erase(0, count);
  wake();
  return true;
}

}  // namespace space::gateway
