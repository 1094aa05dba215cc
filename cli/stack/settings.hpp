#pragma once

#include <optional>
#include <string>

#include "support/base/units.hpp"

// The environment variables that choose and shape an installation. Each throws "bad_setting".
namespace space::cli {

// SPACE_ACCEL: "kvm", "tcg" or "none".
std::optional<std::string> accelerator_setting();
// SPACE_STORE_SIZE.
std::optional<Bytes> store_size_setting();
// SPACE_KEEP_DISKS.
std::optional<Duration> keep_disks_setting();

struct DatabaseSetting {
  std::string url;
  std::string shown;  // with no password
};

// SPACE_DATABASE_URL.
std::optional<DatabaseSetting> database_setting();

// For what works on this machine's installation alone. Throws "not_supported" if SPACE_SERVER is set.
void refuse_server_setting();

}  // namespace space::cli
