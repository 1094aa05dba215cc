#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/policy/address.hpp"
#include "support/policy/policy.hpp"

namespace space::gateway {

// The addresses that one guest is given for names. They lie in 198.19.0.0/16, which is set aside for tests and so is no
// site's. Raw TCP holds no name, so there the address tells it. It is still only the guest's choice among its rules.
class StandIns {
 public:
  static constexpr size_t kMaxRemembered = 1024;

  static bool contains(const policy::IpAddress& address);

  // The names that rules for raw TCP spell out get their addresses from the policies alone, so a new gateway knows
  // them.
  void set_policies(std::span<const policy::Policy> policies);
  // Other names are remembered from here.
  policy::IpAddress address_of(const std::string& name);
  // Empty if it is not known. Names that no rule allows raw TCP to may share an address, and this is the latest.
  std::string name_at(const policy::IpAddress& address) const;

 private:
  void remember(uint16_t place, const std::string& name);

  std::vector<policy::HostPattern> raw_wildcards_;
  // By the last two bytes of their addresses.
  std::map<uint16_t, std::string> fixed_;
  std::map<uint16_t, std::string> remembered_;
  std::deque<uint16_t> oldest_first_;
};

}  // namespace space::gateway
