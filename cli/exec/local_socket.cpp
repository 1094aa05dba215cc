#include "cli/exec/local_socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr int kOn = 1;

}  // namespace

LocalListener LocalListener::open(const std::string& address, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw Error("bad_usage", fmt::format("'{}' is not an IP address", printable(address)), "write one such as ::1");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);
  const std::string host = place->ai_family == AF_INET6 ? fmt::format("[{}]", address) : address;
  const std::string doing = fmt::format("listen on {}:{}", host, port);

  Fd listener(check_errno(::socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), doing));
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
  check_errno(bind(listener.get(), place->ai_addr, place->ai_addrlen), doing);
  check_errno(listen(listener.get(), SOMAXCONN), doing);

  check_errno(getsockname(listener.get(), place->ai_addr, &place->ai_addrlen), doing);
  std::array<char, NI_MAXSERV> chosen{};
  getnameinfo(place->ai_addr, place->ai_addrlen, nullptr, 0, chosen.data(), chosen.size(), NI_NUMERICSERV);
  return {std::move(listener), fmt::format("{}:{}", host, chosen.data())};
}

LocalSocket::LocalSocket(Fd socket)
    : socket_(std::move(socket)), closed_(check_errno(eventfd(0, EFD_CLOEXEC), "make an eventfd")) {
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
}

LocalSocket::~LocalSocket() {
  const linger reset{.l_onoff = 1, .l_linger = 0};
  if (!ended_) setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

size_t LocalSocket::read_some(std::span<char> buffer) {
  while (true) {
    await(POLLIN);
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count >= 0) return count;
    if (errno != EAGAIN) throw_errno("read from the local connection");
  }
}

void LocalSocket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    await(POLLOUT);
    const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN) {
      throw_errno("write to the local connection");
    }
  }
}

void LocalSocket::end_writing() {
  ended_ = true;
  shutdown(socket_.get(), SHUT_WR);
}

void LocalSocket::close() { eventfd_write(closed_.get(), 1); }

void LocalSocket::await(short events) const {
  std::array<pollfd, 2> watched{{{.fd = socket_.get(), .events = events}, {.fd = closed_.get(), .events = POLLIN}}};
  poll(watched.data(), watched.size(), -1);
  if (watched[1].revents != 0) throw Error("cancelled", "the local connection was closed");
}

}  // namespace space::cli
