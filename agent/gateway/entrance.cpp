#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "agent/gateway/dns.hpp"
#include "agent/gateway/entrance_internal.hpp"
#include "agent/gateway/relays_internal.hpp"

namespace space::gateway {
namespace {

using Acceptor = asio::ip::tcp::acceptor;

constexpr size_t kMaxConnections = 512;
constexpr Duration kPauseWithoutDescriptors = 100ms;

void welcome(const std::shared_ptr<Guest>& guest, Socket accepted) {
  ErrorCode gone;
  const uint16_t port = accepted.local_endpoint(gone).port();
  if (gone) return;
  const Executor executor = accepted.get_executor();
  auto connection = std::make_shared<Connection>(guest, std::move(accepted), port);
  if (guest->connections.size() <= kMaxConnections) {
    start(executor, serve_connection(std::move(connection)));
    return;
  }
  connection->log("tcp", "", fmt::format("refused: {} connections are open", kMaxConnections));
  connection->abort();
}

Task<> accept_streams(std::shared_ptr<Guest> guest, std::shared_ptr<Acceptor> listener) {
  Timer pause(listener->get_executor());
  while (listener->is_open()) {
    ErrorCode error;
    Socket accepted(listener->get_executor());
    co_await listener->async_accept(accepted, into(error));
    if (!listener->is_open()) break;
    if (error) {
      guest->log.write("tcp", "-", "failed: " + error.message());
      pause.expires_after(kPauseWithoutDescriptors);
      co_await pause.async_wait(into(error));
    } else {
      welcome(guest, std::move(accepted));
    }
  }
}

void answer_datagram(Guest& guest, int socket) {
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
  const ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);
  if (size < 0) return;
  auto reply = serve_dns_query(guest, {query.data(), static_cast<size_t>(size)});
  if (!reply) return;
  // Sent back with its own IP_PKTINFO, the reply comes from whichever address the guest asked.
  data = {reply->data(), reply->size()};
  sendmsg(socket, &message, MSG_DONTWAIT);
}

// One query for each turn of the loop, so that a flood holds up no other guest.
Task<> answer_datagrams(std::shared_ptr<Guest> guest, std::shared_ptr<Descriptor> socket) {
  while (socket->is_open()) {
    ErrorCode ignored;
    co_await socket->async_wait(Descriptor::wait_read, into(ignored));
    if (socket->is_open()) answer_datagram(*guest, socket->native_handle());
  }
}

}  // namespace

void start(const Executor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task), [](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      log::error("{}", error.what());
    }
  });
}

Entrance::Entrance(const Executor& executor, std::string id, Fd streams, Fd dns)
    : guest_(std::make_shared<Guest>(std::move(id))),
      streams_(std::make_shared<Acceptor>(executor, asio::ip::tcp::v4(), streams.release())),
      dns_(std::make_shared<Descriptor>(executor, dns.release())) {
  start(executor, accept_streams(guest_, streams_));
  start(executor, answer_datagrams(guest_, dns_));
}

Entrance::~Entrance() {
  close_quietly(*streams_);
  close_quietly(*dns_);
  guest_->policies.clear();
  for (Connection* connection : guest_->connections) connection->abort();
}

void Entrance::set_policies(std::vector<policy::Policy> policies) {
  guest_->policies = std::move(policies);
  for (Connection* connection : guest_->connections) connection->reconsider();
}

}  // namespace space::gateway
