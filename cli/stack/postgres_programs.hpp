#pragma once

#include <map>

#include "support/base/files.hpp"

namespace space::cli {

// The folders that hold initdb and postgres on this machine, by major version.
std::map<int, fs::path> installed_postgres();

// The folder for a data folder's own major version, or the newest if the data is yet to be made.
// Throws "missing_program" or "postgres_version".
fs::path postgres_programs_for(const fs::path& data);

}  // namespace space::cli
