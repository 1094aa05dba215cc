#pragma once

#include <optional>
#include <string>

#include "planner/claims/claims.hpp"
#include "server/runtime/caller.hpp"
#include "server/runtime/databases.hpp"

namespace space::server {

// Each claimed sandbox's id starts with it, and no other's does.
constexpr const char* kClaimPrefix = "claim-";

// A sandbox, claimed or declared, and the node that holds it.
struct Located {
  std::string id;
  std::string fleet;
  std::string pool;     // its address, or empty for a declared sandbox
  std::string address;  // a declared sandbox's
  std::string node;
  std::optional<planner::ClaimRow> claim;
};

// One statement. Throws "not_found" alike for one that never was, has ended, or is not the caller's to see.
Located locate(Databases& databases, const Caller& caller, const std::string& id);
[[noreturn]] void throw_no_sandbox(const std::string& id);

}  // namespace space::server
