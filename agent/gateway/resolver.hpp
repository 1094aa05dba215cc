#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/gateway/loop.hpp"
#include "support/policy/address.hpp"

struct ares_channeldata;

namespace space::gateway {

struct Resolved {
  std::vector<policy::IpAddress> addresses;  // IPv4 first, since a broken route for IPv6 is the more common
  std::string failure;                       // why there are none
};

// Whether to try the node's search domains too. Never for a guest's name: the result would be another host's.
enum class Search { kNo, kYes };

// Asks the node's hosts file and DNS servers, as they are set at this moment. An address resolves to itself.
// Each lookup has a channel of its own, so guests share no queue and no source port.
class Lookup {
 public:
  Lookup(Job& job, const std::string& name, Search search);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup();

  // Nothing while it goes on. The job is woken when it should ask again.
  std::optional<Resolved> advance();

 private:
  Job* job_;
  std::optional<Watched> sockets_;  // an epoll descriptor that gathers the channel's sockets
  std::optional<Resolved> result_;
  ares_channeldata* channel_ = nullptr;
};

// At most a second old.
const std::vector<policy::IpAddress>& addresses_of_this_node();

}  // namespace space::gateway
