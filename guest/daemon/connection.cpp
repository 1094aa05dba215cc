#include "guest/daemon/connection.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "guest/protocol/connections.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

// The kernel would let each grow to megabytes, outside the commands' limit on memory.
constexpr int kSocketBuffer = 128 << 10;

// Nothing if it failed at once.
template <typename Address>
Fd begin_connecting(int family, const Address& address) {
  Fd made(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  for (const int option : {SO_SNDBUF, SO_RCVBUF}) {
    setsockopt(made.get(), SOL_SOCKET, option, &kSocketBuffer, sizeof kSocketBuffer);
  }
  const int result = connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  return result == 0 || errno == EINPROGRESS ? std::move(made) : Fd();
}

// A socket that was given the very port that it calls is connected to itself.
bool reached_server(const Fd& socket, uint16_t port) {
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0) return false;
  sockaddr_in6 own{};  // whose port is where that of a sockaddr_in is
  size = sizeof own;
  return getsockname(socket.get(), reinterpret_cast<sockaddr*>(&own), &size) == 0 && own.sin6_port != htons(port);
}

}  // namespace

Connection::Connection(uint16_t port)
    : Entry(Role::kConnection), port_(port), pending_(Fd(), [this](uint32_t /*events*/) { on_dialled(); }) {
  dial();
}

Output Connection::read(const Read& read, size_t limit) {
  require_connected();
  received_.drop_before(read.out_offset);
  out_->resume();
  Output output{.out = std::string(received_.bytes().substr(0, limit))};
  if (out_->ended() && received_.bytes().size() <= limit) {
    output.exit = Exit{.code = out_->broken() ? kExitReset : uint8_t{0}};
  }
  return output;
}

InputStream& Connection::input() {
  require_connected();
  return *in_;
}

void Connection::dial() {
  const sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port_), .sin6_addr = in6addr_loopback};
  pending_.reset();
  while (!pending_ && tries_ < 2) {
    pending_.reset(++tries_ == 1 ? begin_connecting(AF_INET, four) : begin_connecting(AF_INET6, six));
  }
  pending_.want(EPOLLOUT);
}

void Connection::on_dialled() {
  const auto ring = [this] { changed().ring(); };
  // Each half is watched, and closed, by itself.
  Fd sending(fcntl(pending_.fd().get(), F_DUPFD_CLOEXEC, 0));
  if (sending && reached_server(sending, port_)) {
    in_.emplace(std::move(sending), InputStream::Type::kSocket, ring);
    out_.emplace(pending_.reset(), received_, ring);
  } else {
    dial();
  }
  ring();
}

void Connection::require_connected() const {
  if (!connected()) throw Error("bad_request", "the connection is not open yet");
}

}  // namespace space::guest
