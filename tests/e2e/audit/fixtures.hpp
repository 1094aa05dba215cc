#pragma once

#include <string>
#include <vector>

#include "support/base/json.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"

namespace space::test {

inline Json::Array audit(const Home& home, Arguments filters = {}) {
  filters.insert(filters.begin(), "audit");
  return home.json(filters).items();
}

// One field of each entry, with blanks between.
inline std::string column(const Json::Array& entries, std::string_view key) {
  std::vector<std::string> values;
  values.reserve(entries.size());
  for (const Json& entry : entries)
    values.push_back(entry[key].is_string() ? entry[key].as_string() : entry[key].dump());
  return join(values, " ");
}

}  // namespace space::test
