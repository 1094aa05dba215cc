#pragma once

#include <map>
#include <set>
#include <string>

#include "agent/wire/goals.hpp"
#include "agent/wire/report.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// What a pool's Resource is to its claims. Any thread may call it, also while the pool is being worked on.
class Supplier {
 public:
  virtual ~Supplier() = default;

  // Sets aside for a new claim a member that fits it, or else room for a VM, and returns its first facts.
  // Throws "no_capacity".
  virtual Json supply(const std::string& claim_id, const wire::SandboxSpec& claim) = 0;
  // For a claim that was refused after that.
  virtual void withdraw(const std::string& claim_id, const Json& facts) = 0;
  // As Headroom::reserve, for the VM of one of its claims. Its members give their room up to that, and to no other.
  virtual bool make_room(const std::string& machine_id, const wire::Sizes& sizes) = 0;
  virtual wire::PoolLevel level() const = 0;
};

// Which pool each claim is of, by their ids. Any thread may call it.
class ClaimBook {
 public:
  void add(const std::string& pool_id, const std::string& claim_id);
  void drop(const std::string& claim_id);
  std::set<std::string> claims_of(const std::string& pool_id) const;
  // Empty for a claim that it does not have.
  std::string pool_of(const std::string& claim_id) const;
  int64_t count_of(const std::string& pool_id) const;
  bool empty() const { return entries_.lock()->pools.empty(); }

 private:
  struct Entries {
    std::map<std::string, std::set<std::string>> claims;  // by pool
    std::map<std::string, std::string> pools;             // by claim
  };

  Guarded<Entries> entries_;
};

}  // namespace space::agent
