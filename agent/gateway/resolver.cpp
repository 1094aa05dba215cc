#include "agent/gateway/resolver.hpp"

#include <ares.h>
#include <ifaddrs.h>
#include <sys/epoll.h>

#include <algorithm>
#include <memory>

#include "support/base/error.hpp"

namespace space::gateway {
namespace {

using policy::IpAddress;

constexpr int kFirstTryMilliseconds = 2000;  // c-ares doubles it for each round
constexpr int kRounds = 3;
constexpr Duration kTick = 250ms;
constexpr int kEventsAtOnce = 16;

void add_address(std::vector<IpAddress>& addresses, const sockaddr* address) {
  if (address == nullptr) return;
  if (address->sa_family == AF_INET) {
    const in_addr& v4 = reinterpret_cast<const sockaddr_in*>(address)->sin_addr;
    addresses.push_back(IpAddress::from_bytes({reinterpret_cast<const uint8_t*>(&v4), sizeof v4}));
  } else if (address->sa_family == AF_INET6) {
    addresses.push_back(IpAddress::from_bytes(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr));
  }
}

void on_socket(void* watched, ares_socket_t socket, int readable, int writable) {
  const int sockets = static_cast<Watched*>(watched)->get();
  epoll_event event{.events = (readable != 0 ? EPOLLIN : 0U) | (writable != 0 ? EPOLLOUT : 0U), .data{.fd = socket}};
  epoll_ctl(sockets, EPOLL_CTL_DEL, socket, nullptr);
  if (event.events != 0) epoll_ctl(sockets, EPOLL_CTL_ADD, socket, &event);
}

void on_result(void* place, int status, int /*timeouts*/, ares_addrinfo* found) {
  Resolved& result = static_cast<std::optional<Resolved>*>(place)->emplace();
  if (found != nullptr) {
    for (const auto* node = found->nodes; node != nullptr; node = node->ai_next) {
      add_address(result.addresses, node->ai_addr);
    }
    ares_freeaddrinfo(found);
  }
  std::ranges::stable_partition(result.addresses, &IpAddress::is_v4);
  if (result.addresses.empty()) result.failure = ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status);
}

}  // namespace

Lookup::Lookup(Job& job, const std::string& name, Search search) : job_(&job) {
  if (const auto literal = IpAddress::parse(name)) {
    result_ = {.addresses = {*literal}};
    return;
  }
  ares_options options{};
  options.timeout = kFirstTryMilliseconds;
  options.tries = kRounds;
  options.sock_state_cb = on_socket;
  options.sock_state_cb_data = &sockets_.emplace(job, Fd(check_errno(epoll_create1(EPOLL_CLOEXEC), "start a lookup")));
  int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
  if (search == Search::kNo) {
    // Older releases of c-ares obey only the empty list of domains, and newer ones only the flag.
    options.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES;
    given |= ARES_OPT_FLAGS | ARES_OPT_DOMAINS;
  }
  if (const int status = ares_init_options(&channel_, &options, given); status != ARES_SUCCESS) {
    result_ = {.failure = ares_strerror(status)};
    return;
  }
  const ares_addrinfo_hints hints{.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, on_result, &result_);
}

Lookup::~Lookup() {
  if (channel_ != nullptr) ares_destroy(channel_);
}

// Handles the sockets that are ready, then the queries whose time is up.
std::optional<Resolved> Lookup::advance() {
  epoll_event event{};
  for (int left = kEventsAtOnce; left > 0 && !result_ && epoll_wait(sockets_->get(), &event, 1, 0) > 0; --left) {
    ares_process_fd(channel_, event.events != EPOLLOUT ? event.data.fd : ARES_SOCKET_BAD,
                    (event.events & EPOLLOUT) != 0 ? event.data.fd : ARES_SOCKET_BAD);
  }
  if (!result_) ares_process_fd(channel_, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  if (!result_) job_->wake_by(job_->now() + kTick);
  return result_;
}

const std::vector<IpAddress>& addresses_of_this_node() {
  static std::vector<IpAddress> addresses;
  static Time good_until = Time::min();
  const Time now = Time::clock::now();
  if (now < good_until) return addresses;
  ifaddrs* first = nullptr;
  check_errno(getifaddrs(&first), "list the node's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  addresses.clear();
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) add_address(addresses, entry->ifa_addr);
  good_until = now + 1s;
  return addresses;
}

}  // namespace space::gateway
