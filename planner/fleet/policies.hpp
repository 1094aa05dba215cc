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

// An egress resource, read once.
struct KnownPolicy {
  policy::Policy rules;  // each list sorted by host
  const Json* attributes = nullptr;
  const std::map<std::string, std::string>* places = nullptr;  // null for one from state
};

// All those of one sandbox, pool or build, in the gateway's order.
using PolicySet = std::vector<const KnownPolicy*>;

// The policies on one side of a plan. It points into what it is made from.
class Policies {
 public:
  // `resources` are sorted by address.
  explicit Policies(std::span<const providers::Resource> resources);
  explicit Policies(const FleetState& state);

  // Those that an `egress` attribute names. None if one of them is unknown, since that one may deny anything.
  PolicySet named_by(const Json& egress);

 private:
  std::function<std::optional<KnownPolicy>(const providers::Address&)> read_;
  std::map<std::string, std::optional<KnownPolicy>> known_;
};

// A rule, as a reviewer finds it.
struct RuleAt {
  std::string policy;  // its address
  std::string effect;  // "allow" or "deny"
  std::string host;
  std::string place;  // "egress.yaml:9", or empty for a rule that only state has
  auto operator<=>(const RuleAt&) const = default;
};

struct Ruling {
  policy::Verdict verdict = policy::Verdict::kUnlisted;
  RuleAt rule;  // empty if unlisted
  std::string upstream;

  bool allowed() const { return verdict == policy::Verdict::kAllowed; }
};

// What policy::decide() says, in a time that hardly grows with the number of rules.
// `host` may be a wildcard, which then stands for the hosts below it that no narrower rule names.
Ruling rule_on(const PolicySet& policies, std::string_view host, uint16_t port);

// Whether resources of this kind have an `egress` attribute. A template's is for its build.
bool has_network(std::string_view kind);

}  // namespace space::planner
