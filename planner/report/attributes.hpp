#pragma once

#include <string>
#include <vector>

#include "planner/report/style.hpp"
#include "support/base/json.hpp"

namespace space::planner {

// One value, or one change of a value, for people. All of its text is printable, and sensitive values are masked.
struct AttributeLine {
  std::string path;  // such as env.ROLE or files["/etc/motd"].content
  std::string value;
  std::string note;
  std::vector<std::string> below;  // for what does not fit on a line; in a change each starts with "- " or "+ "
};

// Every attribute that is not empty.
std::vector<AttributeLine> list_attributes(const Json& attributes);
// How one attribute differs, down to its innermost keys.
std::vector<AttributeLine> compare_attribute(const std::string& name, const Json& before, const Json& after);

// With the values aligned.
std::string attribute_text(const std::vector<AttributeLine>& lines, std::string_view indent, Style style);

}  // namespace space::planner
