#include "agent/gateway/guest.hpp"

#include <algorithm>
#include <utility>

#include "support/policy/matcher.hpp"

namespace space::gateway {

Guest::Guest(Loop& loop, Commons& its_commons, std::string id)
    : commons(its_commons), lane(loop), log(std::move(id)), inspector(commons.credential_limits) {}

void Guest::set_terms(wire::Terms terms) {
  log.set_address(terms.address);
  if (!terms.sandbox_id.empty()) log.set_id(terms.sandbox_id);
  inspector.set_terms(std::move(terms));
  stand_ins.set_policies(policies());

  const policy::Limits limits = policy::limits_of(policies());
  max_connections = std::min(limits.connections.value_or(policy::kMostConnections), policy::kMostConnections);
  rate = limits.rate && limits.rate->is_below(policy::kHighestRate) ? *limits.rate : policy::kHighestRate;
  for (Meter* meter : {&requests, &handshakes}) meter->set(rate.count, std::chrono::seconds(rate.seconds));
  const int64_t bandwidth = std::min(limits.bandwidth.value_or(policy::kMostBandwidth), policy::kMostBandwidth);
  for (Meter* meter : {&upload, &download}) meter->set(bandwidth, 1s);
}

}  // namespace space::gateway
