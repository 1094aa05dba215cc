#include "agent/gateway/entrance.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "agent/gateway/dns.hpp"
#include "agent/gateway/stages.hpp"
#include "support/base/error.hpp"

namespace space::gateway {
namespace {

constexpr Duration kPauseWithoutDescriptors = 100ms;
constexpr int kArrivalsInRun = 8;

}  // namespace

Entrance::Entrance(Guest& guest, Fd streams, Fd dns)
    : Job(guest.lane), guest_(guest), streams_(*this, std::move(streams)), dns_(*this, std::move(dns)) {}

Entrance::~Entrance() {
  for (auto& [key, connection] : connections_) connection->abort();
}

void Entrance::reconsider() {
  for (auto& [key, connection] : connections_) connection->reconsider();
  std::erase_if(connections_, [](const auto& entry) { return entry.second->over(); });
}

void Entrance::run() {
  const auto may_accept = [&] { return streams_.readable && reached(paused_until_); };
  // Asked for first, so that a failure here does not leave the rest waiting.
  if (may_accept() || dns_.readable) wake();
  for (int left = kArrivalsInRun; left > 0; --left) {
    if (may_accept()) accept_stream();
    if (dns_.readable) answer_datagram();
  }
}

void Entrance::accept_stream() {
  Fd accepted(accept4(streams_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (accepted) {
    welcome(std::move(accepted));
  } else if (errno == EAGAIN) {
    streams_.readable = false;
  } else if (errno != ECONNABORTED) {
    guest_.log.record({.protocol = "tcp", .outcome = policy::Outcome::kUnreachable, .reason = strerror(errno)});
    paused_until_ = now() + kPauseWithoutDescriptors;
  }
}

void Entrance::welcome(Fd accepted) {
  sockaddr_in asked{};
  socklen_t size = sizeof asked;
  check_errno(getsockname(accepted.get(), reinterpret_cast<sockaddr*>(&asked), &size),
              "see where a guest connected to");
  auto connection = std::make_unique<Connection>(guest_, std::move(accepted), ntohs(asked.sin_port),
                                                 [this](Connection& over) { connections_.erase(&over); });
  if (connections_.size() >= guest_.max_connections) {
    guest_.log.record({.protocol = "tcp",
                       .port = connection->port,
                       .outcome = policy::Outcome::kLimited,
                       .reason = fmt::format("{} connections are open", connections_.size())});
    connection->abort();
    return;
  }
  const auto destination = policy::IpAddress::from_bytes({reinterpret_cast<const uint8_t*>(&asked.sin_addr), 4});
  connection->hand_over(open_connection(*connection, destination));
  Connection* key = connection.get();
  connections_.emplace(key, std::move(connection));
}

void Entrance::answer_datagram() {
  std::array<char, kMaxDnsQuery + 1> query;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> arrival{};
  sockaddr_in sender{};
  iovec data{query.data(), query.size()};
  msghdr message{.msg_name = &sender,
                 .msg_namelen = sizeof sender,
                 .msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = arrival.data(),
                 .msg_controllen = arrival.size()};
  const ssize_t size = recvmsg(dns_.get(), &message, MSG_DONTWAIT);
  if (size < 0) {
    dns_.readable = false;
    return;
  }
  auto reply = serve_dns_query(guest_, {query.data(), static_cast<size_t>(size)});
  if (!reply) return;
  // Sent back with its own IP_PKTINFO, the reply comes from whichever address the guest asked.
  data = {reply->data(), reply->size()};
  sendmsg(dns_.get(), &message, MSG_DONTWAIT);
}

}  // namespace space::gateway
