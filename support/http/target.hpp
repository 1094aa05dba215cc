#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space::http {

using Values = std::map<std::string, std::string, std::less<>>;

// A request's path and query, decoded.
struct Target {
  // Throws "bad_request".
  static Target parse(std::string_view text);

  // The values of the pattern's {names}, if the path has its form.
  std::optional<Values> match(std::string_view pattern) const;

  std::vector<std::string> segments;
  Values query;
};

}  // namespace space::http
