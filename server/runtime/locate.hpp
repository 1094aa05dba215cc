#pragma once

#include <string>

#include "server/runtime/caller.hpp"
#include "server/runtime/databases.hpp"

namespace space::server {

// A sandbox, claimed or declared, and the node that holds it.
struct Located {
  std::string id;
  std::string fleet;
  std::string pool;     // its address, or empty for a declared sandbox
  std::string address;  // a declared sandbox's
  std::string node;
};

// Throws "not_found" alike for one that never was, has ended, or is not the caller's to see.
Located locate(Databases& databases, const Caller& caller, const std::string& id);

}  // namespace space::server
