#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/http/duplex.hpp"

namespace space::http {

using Values = std::map<std::string, std::string, std::less<>>;

// A request's path and query, decoded.
struct Target {
  static Target parse(std::string_view text);

  // The values of the {names} among a pattern's segments, if the path has its form.
  std::optional<Values> match(const std::vector<std::string_view>& pattern) const;

  std::vector<std::string> segments;
  HeaderList query;
  bool malformed = false;  // it has a bad % escape, which stays as it was written
};

}  // namespace space::http
