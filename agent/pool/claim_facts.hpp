#pragma once

#include <cstdint>
#include <string>

#include "agent/node/record.hpp"

namespace space::agent {

// Stored in one line with a claim's first goal, so that no kill leaves a member half claimed.
struct ClaimFacts {
  std::string member;       // empty if it started cold
  std::string cold_reason;  // as in wire::SandboxStatus
  SPACE_FIELDS(member, cold_reason)
};

constexpr const char* kClaimFactsKey = "claim";
// An extension. It is a fact and no new goal, since a goal would cancel the work under way.
constexpr const char* kExpiryKey = "expires_at";

inline ClaimFacts claim_facts_in(const Json& facts) { return from_json<ClaimFacts>(facts[kClaimFactsKey]); }

// In milliseconds since 1970. Not for a claim whose goal is to be absent.
int64_t expiry_of(const Record& claim);
// Whether it has been deleted or has outlived its time, though its VM may not be gone yet.
bool has_ended(const Record& claim);

}  // namespace space::agent
