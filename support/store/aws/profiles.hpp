#pragma once

#include <map>
#include <string>

#include "support/store/aws/environment.hpp"

namespace space::aws {

using Profile = std::map<std::string, std::string>;  // names in lower case

// Those of the config file and the credentials file, by name. The second wins, and either may be missing.
// Throws "no_credentials", which names the file and the line, and quotes nothing.
std::map<std::string, Profile> read_profiles(const Environment& environment);

}  // namespace space::aws
