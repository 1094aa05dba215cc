#include "providers/registry.hpp"

#include "providers/credential/credential.hpp"
#include "providers/egress/egress.hpp"
#include "providers/key/key.hpp"
#include "providers/pool/pool.hpp"
#include "providers/sandbox/sandbox.hpp"
#include "providers/store/store.hpp"
#include "providers/template/template.hpp"

namespace space::providers {

const Registry& builtin_kinds() {
  static const Registry kinds = [] {
    Registry registry;
    registry.add(credential_provider());
    registry.add(egress_provider());
    registry.add(template_provider());
    registry.add(sandbox_provider());
    registry.add(pool_provider());
    registry.add(store_provider());
    registry.add(key_provider());
    return registry;
  }();
  return kinds;
}

}  // namespace space::providers
