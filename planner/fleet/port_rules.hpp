#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/fleet/policies.hpp"

namespace space::planner {

// The rules of a sandbox that bear on one host and port, so that a question to the matcher takes a time that hardly
// grows with the number of the others. Results point into it, and it points into the policies.
class PortRules {
 public:
  // `host` may be a wildcard, which then stands for the hosts below it that no narrower rule names. It leaves out the
  // denied ranges. With no host, it has those and whatever else decides on raw TCP to an address.
  PortRules(const PolicySet& policies, std::string_view host, uint16_t port);
  PortRules(const PortRules&) = delete;
  PortRules& operator=(const PortRules&) = delete;
  ~PortRules() = default;

  std::span<const policy::Policy> policies() const { return narrowed_; }
  const policy::Decision& connection() const { return connection_; }
  // The rule that settles the connection, if that is allowed.
  const policy::Rule& opener() const { return *connection_.by.rule; }

  // The `allow` rules that hold on that connection, and the `deny` rules, for requests with this method.
  std::vector<policy::Match> allowing(std::string_view method) const;
  std::vector<policy::Match> denying(std::string_view method) const;
  // Adds the methods that its rules tell apart from the rest.
  void add_methods(std::set<std::string>& methods) const;
  // Those that its `allow` rules open.
  std::set<policy::AddressRange> ranges() const;
  size_t count_paths() const;

  RuleAt at(const policy::Match& match, std::string_view effect) const;
  // No rule if it is unlisted.
  RuleAt at(const policy::Decision& decision) const;

 private:
  const PolicySet* sources_;
  std::vector<policy::Policy> narrowed_;
  policy::Decision connection_;
};

// Stands for every method that no rule names.
constexpr std::string_view kOtherMethod = "*";

// Its paths, or "/**".
std::span<const policy::PathPattern> paths_of(const policy::Rule& rule);

}  // namespace space::planner
