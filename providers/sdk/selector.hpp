#pragma once

#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "providers/sdk/provider.hpp"

namespace space::providers {

// Picks resources by address:
//   sandbox.dev[0]   one instance
//   sandbox.dev      a resource, with all its instances
//   pool.*           every pool, in the modules below too
//   module.ci        all in a module, at any depth. `module.ci.*` is the same, and `module.ci.pool.*` its pools.
//   *                everything
class Selector {
 public:
  // Throws "bad_address".
  static Selector parse(std::string_view text);
  std::string text() const;

  // The same selector, written inside the module with this path.
  Selector inside(const std::vector<std::string>& modules) const;
  // Empty if it picks every kind.
  const std::string& kind() const { return parts_.kind; }

  bool matches(const Address& address) const;
  // Those that it matches, of resources that are sorted by address.
  std::vector<const Resource*> pick(std::span<const Resource> resources) const;
  // Whether it picks all that `other` ever could.
  bool covers(const Selector& other) const { return matches(other.parts_); }

  auto operator<=>(const Selector&) const = default;

 private:
  Address parts_;  // an empty part stands for any
};

}  // namespace space::providers
