#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/node/resource.hpp"
#include "support/keys/shelf.hpp"

namespace space::agent {

// The stores and keys that a node's goals name, and its own. It outlives its resources, and any thread may call it.
class Shelves {
 public:
  explicit Shelves(const std::filesystem::path& /*data*/) {}

  // "key" and "store".
  std::vector<Kind> kinds() { return {}; }
  // An empty id is the node's own folder, or key. It calls no service. Throws "not_found".
  keys::Shelf open(const std::string& fleet, const std::string& store_id, const std::string& key_id);
};

}  // namespace space::agent
