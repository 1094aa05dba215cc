#pragma once

#include <span>

#include "support/policy/event.hpp"
#include "support/policy/matcher.hpp"

namespace space::gateway {

// Fills in the outcome, policy, rule and reason of an event about a name or a connection.
inline void describe_decision(const policy::Decision& decision, std::span<const policy::Policy> policies,
                              policy::Event& event) {
  event.reason = policy::explain(decision, policies);
  event.outcome = policy::Outcome::kUnlisted;
  if (decision.by.rule == nullptr) return;
  event.outcome = decision.allowed() ? policy::Outcome::kAllowed : policy::Outcome::kDenied;
  event.policy = decision.by.policy->name;
  event.rule = policy::describe(*decision.by.rule);
}

}  // namespace space::gateway
