#include "server/runtime/json_body.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"

namespace space::server {
namespace {

struct Counts {
  size_t values = 1;  // never too few: an empty list or object counts twice
  size_t keys = 0;
};

Counts count_in(std::string_view text) {
  Counts counts;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == ',' || letter == '[' || letter == '{') {
      ++counts.values;
    } else if (letter == ':') {
      ++counts.keys;
    }
  }
  return counts;
}

size_t keys_in(const Json& json) {
  size_t keys = 0;
  if (json.is_array()) {
    for (const Json& item : json.items()) keys += keys_in(item);
  } else if (json.is_object()) {
    for (const auto& [key, member] : json.members()) keys += 1 + keys_in(member);
  }
  return keys;
}

}  // namespace

Json parse_body(std::string_view text, size_t most_values) {
  const Counts counts = count_in(text);
  if (counts.values > most_values) {
    throw Error("too_large", fmt::format("the request's body has more than {} values", most_values));
  }
  Json json = Json::parse(text);
  // The parser keeps the last, which would lose a `deny` without a word.
  if (keys_in(json) != counts.keys) throw Error("bad_json", "an object of the body has a key twice");
  return json;
}

}  // namespace space::server
