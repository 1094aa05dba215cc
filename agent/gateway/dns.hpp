#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/policy/policy.hpp"

namespace space::gateway {

constexpr size_t kMaxDnsQuery = 1500;

struct DnsAnswer {
  std::string reply;
  std::string name;  // canonical, or empty if the query holds no host name
  bool allowed = false;
};

// Answers a guest's query from its policies alone. Nothing for bytes that deserve no reply.
std::optional<DnsAnswer> answer_dns(std::string_view query, std::span<const policy::Policy> policies);

}  // namespace space::gateway
