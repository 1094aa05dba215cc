#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/policy/policy.hpp"

namespace space::agent {

// One fleet's policies, and who uses them, all by id. An apply's goals arrive one by one, and a mix of old and new ones
// could allow what neither does. So a policy names the goals that must hold along with it, and until they do its users
// are unsettled. It does no I/O and has no lock.
class PolicyBook {
 public:
  using Generations = std::map<std::string, int64_t>;

  void set_policy(const std::string& id, int64_t generation, Generations along_with, policy::Policy policy);
  // A sandbox, pool or template.
  void set_user(const std::string& id, int64_t generation, std::vector<std::string> policy_ids);
  // Any other thing that a policy may name in `along_with`.
  void set_generation(const std::string& id, int64_t generation);
  void drop(const std::string& id);

  // While the user is unsettled: what it `had`, less what its policies have lost since, for a revocation never waits.
  // None if one of them is missing, since that one may have denied what the others allow.
  std::vector<policy::Policy> policies_of(const std::string& user_id, const std::vector<policy::Policy>& had) const;
  bool uses(const std::string& user_id, const std::string& policy_id) const;
  // Null if there is none.
  const policy::Policy* find_policy(const std::string& id) const;
  // The ids that a policy still waits for.
  std::vector<std::string> awaited_by(const std::string& policy_id) const;

 private:
  struct Entry {
    policy::Policy policy;
    Generations along_with;
  };

  bool is_behind(const std::string& id, const Entry& waiting) const;

  std::map<std::string, Entry> policies_;
  std::map<std::string, std::vector<std::string>> users_;
  Generations reached_;
};

}  // namespace space::agent
