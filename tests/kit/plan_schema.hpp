#pragma once

#include <string>

#include "support/base/json.hpp"

namespace space::test {

// How a JSON plan departs from docs/plan.schema.json, a line for each way. A key that the schema lacks counts too,
// although the published schema allows those of later releases.
std::string plan_schema_faults(const Json& plan);

}  // namespace space::test
