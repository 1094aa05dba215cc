#pragma once

#include <array>
#include <string>
#include <vector>

namespace space::server {

// Each covers `read`. `apply` covers `plan`, and `admin` all.
enum class Role { kRead, kRun, kPlan, kApply, kAdmin };
constexpr auto enum_names(Role /*unused*/) { return std::array{"read", "run", "plan", "apply", "admin"}; }

// What a request's token allows.
struct Caller {
  std::string token_id;
  std::string name;  // for logs and history
  Role role = Role::kRead;
  std::vector<std::string> fleets;  // with none, all
  std::vector<std::string> pools;   // their addresses; with any, it sees those pools and their claims alone

  bool has(Role needed) const;
  bool sees_pool(const std::string& fleet, const std::string& address) const;
  // All of it: its declared sandboxes, plans and history.
  bool sees_fleet(const std::string& fleet) const;
  // It is limited to no fleet and no pool.
  bool sees_all() const { return fleets.empty() && pools.empty(); }
  // Throws "forbidden", whether or not there is such a fleet.
  void require_fleet(const std::string& fleet) const;
};

}  // namespace space::server
