#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "planner/installation/store.hpp"
#include "providers/sdk/provider.hpp"

// Secrets that come from variables and files, which only the machine that runs the command reads.
namespace space::planner {

// Where one of a fleet's values is to be read.
struct LocalSource {
  std::string name;  // its slot's
  Json source;       // {"env": …} or {"file": …}
  SPACE_FIELDS(name, source)
  bool operator==(const LocalSource&) const = default;
};

std::vector<LocalSource> local_sources(std::span<const providers::Resource> resources);

// What a source gave.
struct Sourced {
  Slot slot;
  std::string source;           // described
  std::optional<Secret> value;  // nothing if the variable is unset or empty, or the file is missing
};

// The value for the secret of that name, from bytes as a person saved or piped them. Throws "bad_secret".
Secret value_for(std::string_view name, std::string bytes);

// Adds a line to `news` for each value that was stored or refused, to be told once the transaction has ended.
void store_sourced(Store& store, const std::vector<Sourced>& all, std::vector<std::string>& news);

}  // namespace space::planner
