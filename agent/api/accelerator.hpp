#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/vm/driver.hpp"

namespace space::agent {

// Boots a VM with a blank disk as far as its daemon. Returns why that failed, or nothing if it worked.
// Only that proves KVM: on some nested hosts the device opens, and then every guest hangs.
std::optional<std::string> try_boot(Driver& driver, const std::filesystem::path& data, Duration limit);

}  // namespace space::agent
