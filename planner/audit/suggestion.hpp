#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "agent/wire/journal.hpp"
#include "support/policy/policy.hpp"

namespace space::planner {

constexpr size_t kMostSuggestedRules = 100;
constexpr size_t kMostRemarks = 30;

struct SuggestedRule {
  policy::Rule rule;
  std::string remark;  // why it is wider than a single request, or empty
};

struct Suggestion {
  std::vector<SuggestedRule> rules;    // sorted
  size_t rules_left_out = 0;           // the rarest
  std::vector<std::string> unfixable;  // each a refusal and why; they hold a guest's text
  size_t unfixable_left_out = 0;
};

// The rules that, beside a sandbox's `policies`, would allow its refusals, which come commonest first.
// A rule never has a credential or a wildcard host.
Suggestion suggest_rules(std::span<const wire::AuditEntry> refusals, std::span<const policy::Policy> policies);

// A manifest file with one policy of this name, or comments alone if there is no rule.
std::string suggestion_yaml(const Suggestion& suggestion, const std::string& address, const std::string& policy_name);

}  // namespace space::planner
