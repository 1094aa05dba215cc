#include <ares.h>
#include <ifaddrs.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <memory>

#include "agent/gateway/resolver_internal.hpp"
#include "support/base/error.hpp"

namespace space::gateway {
namespace {

using policy::IpAddress;

constexpr int kFirstTryMilliseconds = 2000;  // c-ares doubles it for each round
constexpr int kRounds = 3;
constexpr auto kTick = std::chrono::milliseconds(250);

void add_address(std::vector<IpAddress>& addresses, const sockaddr* address) {
  if (address == nullptr) return;
  if (address->sa_family == AF_INET) {
    const in_addr& v4 = reinterpret_cast<const sockaddr_in*>(address)->sin_addr;
    addresses.push_back(IpAddress::from_bytes({reinterpret_cast<const uint8_t*>(&v4), sizeof v4}));
  } else if (address->sa_family == AF_INET6) {
    addresses.push_back(IpAddress::from_bytes(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr));
  }
}

// Each lookup has a channel of its own. So guests share no queue and no source port, and a change to resolv.conf holds
// at once. Its sockets are gathered in one epoll descriptor, for Asio to wait on.
class Lookup {
 public:
  Lookup(const Executor& executor, const std::string& name, Search search)
      : sockets(executor, check_errno(epoll_create1(EPOLL_CLOEXEC), "start a lookup")) {
    ares_options options{};
    options.timeout = kFirstTryMilliseconds;
    options.tries = kRounds;
    options.sock_state_cb = on_socket;
    options.sock_state_cb_data = this;
    int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
    if (search == Search::kNo) {
      // Older releases of c-ares obey only the empty list of domains, and newer ones only the flag.
      options.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES;
      given |= ARES_OPT_FLAGS | ARES_OPT_DOMAINS;
    }
    if (const int status = ares_init_options(&channel_, &options, given); status != ARES_SUCCESS) {
      result = {.failure = ares_strerror(status)};
      return;
    }
    const ares_addrinfo_hints hints{.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, on_result, this);
  }
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup() {
    if (channel_ != nullptr) ares_destroy(channel_);
  }

  // Handles the sockets that are ready, then the queries whose time is up.
  void advance() {
    epoll_event event{};
    while (!result && epoll_wait(sockets.native_handle(), &event, 1, 0) > 0) {
      ares_process_fd(channel_, event.events != EPOLLOUT ? event.data.fd : ARES_SOCKET_BAD,
                      (event.events & EPOLLOUT) != 0 ? event.data.fd : ARES_SOCKET_BAD);
    }
    ares_process_fd(channel_, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  }

  Descriptor sockets;
  std::optional<Resolved> result;

 private:
  static void on_socket(void* self, ares_socket_t socket, int readable, int writable) {
    const int sockets = static_cast<Lookup*>(self)->sockets.native_handle();
    epoll_event event{.events = (readable != 0 ? EPOLLIN : 0U) | (writable != 0 ? EPOLLOUT : 0U), .data{.fd = socket}};
    epoll_ctl(sockets, EPOLL_CTL_DEL, socket, nullptr);
    if (event.events != 0) epoll_ctl(sockets, EPOLL_CTL_ADD, socket, &event);
  }

  static void on_result(void* self, int status, int /*timeouts*/, ares_addrinfo* found) {
    Resolved& result = static_cast<Lookup*>(self)->result.emplace();
    if (found != nullptr) {
      for (const auto* node = found->nodes; node != nullptr; node = node->ai_next) {
        add_address(result.addresses, node->ai_addr);
      }
      ares_freeaddrinfo(found);
    }
    std::ranges::stable_partition(result.addresses, &IpAddress::is_v4);
    if (result.addresses.empty()) result.failure = ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status);
  }

  ares_channel channel_ = nullptr;
};

}  // namespace

Task<Resolved> resolve(std::string name, Search search) {
  const Executor executor = co_await asio::this_coro::executor;
  const auto lookup = std::make_shared<Lookup>(executor, name, search);
  Timer tick(executor);
  while (!lookup->result) {
    tick.expires_after(kTick);
    tick.async_wait([lookup](const ErrorCode& cancelled) {
      if (!cancelled) lookup->sockets.cancel();
    });
    ErrorCode ignored;
    co_await lookup->sockets.async_wait(Descriptor::wait_read, into(ignored));
    lookup->advance();
  }
  co_return std::move(*lookup->result);
}

std::vector<IpAddress> addresses_of_this_node() {
  ifaddrs* first = nullptr;
  check_errno(getifaddrs(&first), "list the node's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<IpAddress> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) add_address(addresses, entry->ifa_addr);
  return addresses;
}

}  // namespace space::gateway
