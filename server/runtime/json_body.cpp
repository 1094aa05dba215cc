#include "server/runtime/json_body.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::server {
namespace {

// Never too few. An empty list or object counts twice.
size_t count_values(std::string_view text) {
  size_t count = 1;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == ',' || letter == '[' || letter == '{') {
      ++count;
    }
  }
  return count;
}

}  // namespace

Json parse_body(std::string_view text, size_t most_values) {
  if (count_values(text) > most_values) {
    throw Error("too_large", fmt::format("the request's body has more than {} values", most_values));
  }
  return Json::parse(text);
}

}  // namespace space::server
