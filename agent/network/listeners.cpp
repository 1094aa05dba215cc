#include "agent/network/listeners.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <initializer_list>

#include "agent/network/namespace.hpp"
#include "agent/network/rules.hpp"
#include "support/base/error.hpp"
#include "support/policy/policy.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kDoing = "listen for a VM's traffic";
constexpr int kBacklog = 512;
// Fixed, so that a guest cannot grow the kernel's buffers. It is next door, so they need not be large.
constexpr int kBufferBytes = 128 * 1024;

struct Option {
  int level;
  int name;
  int value;
};

Fd open_bound(int type, uint16_t port, std::initializer_list<Option> options) {
  Fd bound(check_errno(socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), kDoing));
  for (const Option& option : options) {
    check_errno(setsockopt(bound.get(), option.level, option.name, &option.value, sizeof option.value), kDoing);
  }
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  check_errno(bind(bound.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), kDoing);
  return bound;
}

}  // namespace

Listeners Listeners::open(int netns) {
  Listeners listeners;
  inside_namespace(netns, [&] {
    listeners.streams = open_bound(SOCK_STREAM, kStreamPort,
                                   {{SOL_SOCKET, SO_REUSEADDR, 1},
                                    {SOL_SOCKET, SO_RCVBUF, kBufferBytes},
                                    {SOL_SOCKET, SO_SNDBUF, kBufferBytes},
                                    {SOL_IP, IP_TRANSPARENT, 1}});
    check_errno(listen(listeners.streams.get(), kBacklog), kDoing);
    listeners.dns = open_bound(SOCK_DGRAM, policy::kDnsPort, {{SOL_SOCKET, SO_REUSEADDR, 1}, {SOL_IP, IP_PKTINFO, 1}});
  });
  return listeners;
}

}  // namespace space::agent
