#pragma once

#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/fleet/operators.hpp"

namespace space::planner {

// A change to a credential itself that widens access. Its new hosts and users are among the access changes.
struct CredentialChange {
  const providers::Address* address = nullptr;
  std::string attribute;  // "from", "header", "format", "user" or "rate_limit"
  std::string before;     // empty for none
  std::string after;
  std::string place;
};

// In the order of their addresses. They point into what the plan does.
std::vector<CredentialChange> credential_changes(const Plan& plan, const Observed& observed,
                                                 const Operators& operators);

}  // namespace space::planner
