#pragma once

#include <stop_token>
#include <string>

#include "support/base/secret.hpp"

namespace space::keys {

struct DataKey {
  std::string id;  // of a-z and 0-9
  Secret bytes;    // 32 random ones
};

// Data keys that are stored wrapped by a customer's key, and cached in memory for a stated time. Any thread may call
// it. Calls throw "key_refused" once that key is revoked, and "key_unreachable" while its service is down.
class Keyring {
 public:
  virtual ~Keyring() = default;

  // The one for new data, which it makes if there is none. It stays the same, so that uploads can share chunks.
  virtual DataKey current(std::stop_token stop) = 0;
  // Any that the store holds, also one that was made under another customer's key. Throws "key_missing".
  virtual DataKey find(const std::string& id, std::stop_token stop) = 0;
};

}  // namespace space::keys
