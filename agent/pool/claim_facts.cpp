#include "agent/pool/claim_facts.hpp"

#include "agent/wire/claims.hpp"

namespace space::agent {

int64_t expiry_of(const Record& claim) {
  const Json* extended = claim.facts.find(kExpiryKey);
  return (extended != nullptr ? *extended : claim.goal.spec["claim"]["expires_at"]).as_integer();
}

bool has_ended(const Record& claim) { return claim.goal.absent || expiry_of(claim) <= wire::now_ms(); }

}  // namespace space::agent
