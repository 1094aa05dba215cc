#pragma once

#include <string>
#include <vector>

#include "agent/gateway/asio_internal.hpp"
#include "support/policy/address.hpp"

namespace space::gateway {

struct Resolved {
  std::vector<policy::IpAddress> addresses;  // IPv4 first, since a broken route for IPv6 is the more common
  std::string failure;                       // why there are none
};

// Whether to try the node's search domains too. Never for a guest's name: the result would be another host's.
enum class Search { kNo, kYes };

// Asks the node's hosts file and DNS servers, as they are set at this moment.
Task<Resolved> resolve(std::string name, Search search);

std::vector<policy::IpAddress> addresses_of_this_node();

}  // namespace space::gateway
