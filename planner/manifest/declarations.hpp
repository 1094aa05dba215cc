#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planner/manifest/fleet_files.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

// All that the files declare of one kind. The values live as long as the files do.
struct Section {
  const providers::Schema* schema = nullptr;
  std::map<std::string_view, const Value*> bodies;  // by name
};

// The fleet's documents merged, with nothing evaluated yet.
struct Declarations {
  std::string fleet;
  std::vector<Section> sections;  // in the registry's order
  bool whole = true;              // false if a mistake may have hidden a declaration
};

Declarations merge_documents(FleetFiles& files, const providers::Registry& kinds);

// Empty if the files give no name, a wrong one or two, which goes to their diagnostics.
std::string read_fleet_name(FleetFiles& files);

}  // namespace space::planner
