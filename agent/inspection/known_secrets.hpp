#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/inspection/masks.hpp"
#include "agent/wire/terms.hpp"

namespace space::inspection {

// The values that one VM has or lately had, and the hosts that may have got them. A site can echo a value long after it
// was replaced or revoked here, and it may still be good there.
class KnownSecrets {
 public:
  void learn(const wire::Terms& terms);

  bool masks_host(std::string_view host) const;
  // Only once masks_host() has been true, and valid until the next learn(). Made at first use, as most VMs are idle.
  const Masks& masks();

 private:
  struct Value {
    std::string credential;
    Login login;
    bool operator==(const Value&) const = default;
  };

  std::vector<Value> values_;  // these two with the newest first
  std::vector<policy::HostPattern> hosts_;
  std::unique_ptr<Masks> masks_;
};

}  // namespace space::inspection
