#pragma once

#include "planner/installation/store.hpp"

namespace space::cli {

// The installation's key: SPACE_CREDENTIAL_KEY, or else a file in the home, which is made when it is first needed.
planner::KeySource installation_key();

}  // namespace space::cli
