#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/state/record.hpp"
#include "providers/sdk/provider.hpp"
#include "support/policy/matcher.hpp"

namespace space::planner {

// An egress resource, or the operator's policy, read once.
struct KnownPolicy {
  explicit KnownPolicy(policy::Policy source);

  policy::Policy rules;                                        // each list sorted by host
  const std::map<std::string, std::string>* places = nullptr;  // null for one that is not in the manifest
};

// All those of one sandbox, pool or build, in the gateway's order.
using PolicySet = std::vector<const KnownPolicy*>;

// The policies on one side of a plan. It points into what it is made from.
class Policies {
 public:
  // `resources` are sorted by address.
  Policies(std::span<const providers::Resource> resources, const policy::Policy& operators);
  // `renamed` has the new address of each credential that moves, by its old one.
  explicit Policies(const FleetState& state, std::map<std::string, std::string> renamed = {},
                    const policy::Policy& operators = {});

  // Those that an `egress` attribute names, and then the operator's. None if one of them is unknown, since that one
  // may deny anything.
  PolicySet named_by(const Json& egress);

 private:
  std::function<std::optional<KnownPolicy>(const providers::Address&)> read_;
  std::map<std::string, std::optional<KnownPolicy>> known_;
  KnownPolicy operators_;
};

// A rule, as a reviewer finds it.
struct RuleAt {
  std::string policy;  // its address; empty for no rule
  std::string effect;  // "allow" or "deny"
  std::string host;    // or its range, if it has no host
  std::string text;    // as policy::describe() gives it
  std::string place;   // "egress.yaml:9", or empty for a rule that the manifest does not have
  auto operator<=>(const RuleAt&) const = default;
};

RuleAt rule_at(const KnownPolicy& known, std::string_view effect, const policy::Rule& rule);

policy::Limits limits_of(const PolicySet& policies);
// On average, or at once: 60/min and 2/s each let more pass than the other.
bool lets_more_pass(const policy::Rate& rate, const policy::Rate& other);

// Whether resources of this kind have an `egress` attribute. A template's is for its build.
bool has_network(std::string_view kind);

}  // namespace space::planner
