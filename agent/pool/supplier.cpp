#include "agent/pool/supplier.hpp"

namespace space::agent {

void ClaimBook::add(const std::string& pool_id, const std::string& claim_id) {
  const auto entries = entries_.lock();
  entries->claims[pool_id].insert(claim_id);
  entries->pools[claim_id] = pool_id;
}

void ClaimBook::drop(const std::string& claim_id) {
  const auto entries = entries_.lock();
  const auto entry = entries->pools.extract(claim_id);
  if (!entry) return;
  std::set<std::string>& others = entries->claims[entry.mapped()];
  others.erase(claim_id);
  if (others.empty()) entries->claims.erase(entry.mapped());
}

std::set<std::string> ClaimBook::claims_of(const std::string& pool_id) const {
  const auto entries = entries_.lock();
  const auto found = entries->claims.find(pool_id);
  return found == entries->claims.end() ? std::set<std::string>() : found->second;
}

std::string ClaimBook::pool_of(const std::string& claim_id) const {
  const auto entries = entries_.lock();
  const auto found = entries->pools.find(claim_id);
  return found == entries->pools.end() ? "" : found->second;
}

int64_t ClaimBook::count_of(const std::string& pool_id) const {
  const auto entries = entries_.lock();
  const auto found = entries->claims.find(pool_id);
  return found == entries->claims.end() ? 0 : std::ssize(found->second);
}

}  // namespace space::agent
