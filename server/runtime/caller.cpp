#include "server/runtime/caller.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

bool allows(const std::vector<std::string>& scope, const std::string& name) {
  return scope.empty() || std::ranges::find(scope, name) != scope.end();
}

}  // namespace

bool Caller::has(Role needed) const {
  return role == needed || role == Role::kAdmin || needed == Role::kRead ||
         (role == Role::kApply && needed == Role::kPlan);
}

bool Caller::sees_pool(const std::string& fleet, const std::string& address) const {
  return allows(fleets, fleet) && allows(pools, address);
}

bool Caller::sees_fleet(const std::string& fleet) const { return pools.empty() && allows(fleets, fleet); }

void Caller::require_fleet(const std::string& fleet) const {
  if (sees_fleet(fleet)) return;
  throw Error("forbidden", fmt::format("this token does not cover all of the fleet {}", printable(fleet)),
              "use a token that has this fleet, and is not limited to pools");
}

}  // namespace space::server
