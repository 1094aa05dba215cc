#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/gateway/stand_ins.hpp"
#include "support/policy/event.hpp"
#include "support/policy/policy.hpp"

namespace space::gateway {

constexpr size_t kMaxDnsQuery = 1500;

struct DnsAnswer {
  std::string reply;
  policy::Event event;  // its host is empty if the query holds no host name
};

// Answers a guest's query from its policies alone. Nothing for bytes that deserve no reply.
std::optional<DnsAnswer> answer_dns(std::string_view query, std::span<const policy::Policy> policies,
                                    StandIns& stand_ins);

}  // namespace space::gateway
