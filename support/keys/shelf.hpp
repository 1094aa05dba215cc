#pragma once

#include <memory>

#include "support/keys/keyring.hpp"
#include "support/store/object_store.hpp"

namespace space::keys {

// One fleet's part of a store, and the keys of what lies there. Names that start with "keys/" are the keyring's.
struct Shelf {
  std::shared_ptr<store::ObjectStore> objects;
  std::shared_ptr<Keyring> keys;
};

}  // namespace space::keys
