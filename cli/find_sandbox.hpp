#pragma once

#include <string>

#include "agent/wire/client.hpp"

namespace space::cli {

struct FoundSandbox {
  std::string id;
  std::string address;
  wire::Endpoint node;
};

// Finds a sandbox by its id, or by its address in the fleet of the current folder. Throws "not_found", with a
// suggestion.
FoundSandbox find_sandbox(const std::string& address_or_id);

}  // namespace space::cli
