#include "server/api/validator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <set>

#include "server/api/document.hpp"
#include "support/base/error.hpp"
#include "support/base/source.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

// The library's matcher takes stack for each byte.
constexpr size_t kLongestMatched = 4096;
constexpr const char* kDateTime =
    R"(^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[Tt]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?)"
    R"(([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$)";

bool is_among(std::string_view word, std::string_view words) {
  const auto all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

bool is_known(const std::string& keyword, const Json& value) {
  if (keyword == "type") return is_among(value.as_string(), "string integer number boolean array object");
  if (keyword == "format") return is_among(value.as_string(), "byte date-time int32 int64 double binary password");
  return keyword.starts_with("x-") ||
         is_among(keyword,
                  "nullable enum default properties required additionalProperties minProperties maxProperties items "
                  "minItems maxItems uniqueItems minLength maxLength pattern minimum maximum allOf anyOf oneOf "
                  "title description example deprecated");
}

bool is_set(const Json& schema, std::string_view keyword) { return schema[keyword] == Json(true); }

bool has_type(const Json& value, const std::string& type) {
  constexpr std::array kNames{"null", "boolean", "integer", "number", "string", "array", "object"};
  return type == kNames.at(static_cast<size_t>(value.type())) ||
         (type == "number" && value.type() == Json::Type::kInteger);
}

bool is_base64(std::string_view text) {
  if (text.size() % 4 != 0) return false;
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  return std::ranges::all_of(text, [](unsigned char byte) { return std::isalnum(byte) || byte == '+' || byte == '/'; });
}

// Where a value is. Its text is only made for an error.
struct Place {
  Place within(std::string_view key) const { return {.above = this, .name = key, .allows_nul = allows_nul}; }

  std::string text() const {
    const std::string shown = printable(name.substr(0, 100));
    return above == nullptr ? shown : fmt::format("{}.{}", above->text(), shown);
  }

  [[noreturn]] void refuse(std::string_view fault, std::string remedy = {}) const {
    throw Error("bad_request", fmt::format("{} {}", text(), fault), std::move(remedy));
  }

  void check_count(const Json& least, const Json& most, size_t count, std::string_view unit) const {
    if (!least.is_null() && std::cmp_less(count, least.as_integer())) {
      refuse(fmt::format("has too few {}: the least is {}", unit, least.dump()));
    }
    if (!most.is_null() && std::cmp_greater(count, most.as_integer())) {
      refuse(fmt::format("has too many {}: the most is {}", unit, most.dump()));
    }
  }

  // PostgreSQL takes neither.
  void check_text(std::string_view text) const {
    if (allows_nul) return;
    if (text.find('\0') != std::string_view::npos) refuse("holds a NUL character");
    for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
      length = utf8_length(text);
      if (length == 0) refuse("is not UTF-8");
    }
  }

  const Place* above = nullptr;
  std::string_view name;
  bool allows_nul = false;
};

void check_number(const Json& schema, const Json& value, const Place& place) {
  const auto below = [](const Json& one, const Json& other) {
    const bool whole = one.type() == Json::Type::kInteger && other.type() == Json::Type::kInteger;
    return whole ? one.as_integer() < other.as_integer() : one.as_real() < other.as_real();
  };
  if (const Json* least = schema.find("minimum"); least != nullptr && below(value, *least)) {
    place.refuse("must be at least " + least->dump());
  }
  if (const Json* most = schema.find("maximum"); most != nullptr && below(*most, value)) {
    place.refuse("must be at most " + most->dump());
  }
  if (schema["format"] == Json("int32") && (below(value, INT32_MIN) || below(INT32_MAX, value))) {
    place.refuse("must fit in 32 bits");
  }
}

}  // namespace

struct Validator::State {
  void check_pattern(const Json& pattern, const std::string& text, const Place& place) const {
    if (pattern.is_null()) return;
    if (text.size() > kLongestMatched) place.refuse(fmt::format("is longer than {} bytes", kLongestMatched));
    if (!std::regex_search(text, patterns.at(pattern.as_string()))) place.refuse("must match " + pattern.as_string());
  }

  void check_string(const Json& schema, const std::string& text, const Place& place) const {
    place.check_text(text);
    place.check_count(schema["minLength"], schema["maxLength"], count_characters(text), "characters");
    check_pattern(schema["pattern"], text, place);
    if (schema["format"] == Json("byte") && !is_base64(text)) place.refuse("must be in base64");
    if (schema["format"] == Json("date-time") &&
        (text.size() > kLongestMatched || !std::regex_search(text, patterns.at(kDateTime)))) {
      place.refuse("must be a time in RFC 3339, such as 2030-01-31T12:00:00Z");
    }
  }

  Json checked_array(const Json& schema, const Json::Array& items, const Place& place) const {
    place.check_count(schema["minItems"], schema["maxItems"], items.size(), "items");
    Json::Array result;
    std::set<std::string> seen;
    for (const Json& item : items) {
      const std::string index = std::to_string(result.size());
      result.push_back(checked(schema["items"], item, place.within(index)));
      if (is_set(schema, "uniqueItems") && !seen.insert(item.dump()).second) place.refuse("has an item twice");
    }
    return result;
  }

  Json checked_object(const Json& schema, const Json& object, const Place& place) const {
    place.check_count(schema["minProperties"], schema["maxProperties"], object.members().size(), "keys");
    const Json& properties = schema["properties"];
    const Json& others = schema["additionalProperties"];
    Json::Members result;
    for (const auto& [key, member] : object.members()) {
      const Place inside = place.within(key);
      inside.check_text(key);
      check_pattern(schema["x-key-pattern"], key, inside);
      const Json* own = properties.find(key);
      if (own == nullptr && others == Json(false)) {
        std::vector<std::string> known;
        for (const auto& property : properties.members()) known.push_back(property.first);
        inside.refuse("is not a known key", known.empty() ? "" : "the keys are " + join(known, ", "));
      }
      if (own == nullptr) own = others.is_object() ? &others : &anything;
      result.emplace_back(key, checked(*own, member, inside));
    }
    for (const Json& key : schema["required"].items()) {
      if (object.find(key.as_string()) == nullptr) place.within(key.as_string()).refuse("is missing");
    }
    for (const auto& [key, property] : properties.members()) {
      const Json* fallback = resolve(*document, property).find("default");
      if (fallback != nullptr && object.find(key) == nullptr) result.emplace_back(key, *fallback);
    }
    return Json::object(std::move(result));
  }

  Json checked_choice(const Json& choices, bool only_one, const Json& value, const Place& place) const {
    std::vector<Json> fitting;
    std::vector<std::string> faults;
    for (const Json& choice : choices.items()) {
      try {
        fitting.push_back(checked(choice, value, place));
      } catch (const Error& error) {
        faults.push_back(error.cause());
      }
    }
    if (fitting.empty()) throw Error("bad_request", join(faults, ", or "));
    if (only_one && fitting.size() > 1) place.refuse("fits several forms that rule each other out");
    return std::move(fitting.front());
  }

  Json checked(const Json& given, const Json& value, Place place) const {
    const Json& schema = resolve(*document, given);
    place.allows_nul = place.allows_nul || is_set(schema, "x-allow-nul");
    if (value.is_null() && is_set(schema, "nullable")) return value;
    if (const Json* type = schema.find("type"); type != nullptr && !has_type(value, type->as_string())) {
      place.refuse("must be of the type " + type->as_string());
    }
    if (const Json* all = schema.find("enum"); all != nullptr && std::ranges::count(all->items(), value) == 0) {
      place.refuse("must be one of " + all->dump());
    }
    if (value.is_string()) check_string(schema, value.as_string(), place);
    if (has_type(value, "number")) check_number(schema, value, place);
    Json result = value.is_object()  ? checked_object(schema, value, place)
                  : value.is_array() ? checked_array(schema, value.items(), place)
                                     : value;
    // Which keys were sent is what tells the forms apart, so they are tried before the defaults are added.
    for (const char* keyword : {"anyOf", "oneOf"}) {
      const Json* choices = schema.find(keyword);
      if (choices != nullptr) add_defaults(result, checked_choice(*choices, keyword[0] == 'o', value, place));
    }
    for (const Json& part : schema["allOf"].items()) add_defaults(result, checked(part, value, place));
    return result;
  }

  static void add_defaults(Json& result, const Json& other) {
    if (!result.is_object()) {
      result = other;
      return;
    }
    for (const auto& [key, member] : other.members()) {
      if (result.find(key) == nullptr) result.set(key, member);
    }
  }

  const Json* document = nullptr;
  Json anything;
  std::set<const Json*> learnt;
  std::map<std::string, std::regex> patterns;
};

Validator::Validator(const Json& document) : state_(std::make_unique<State>()) {
  state_->document = &document;
  state_->patterns.emplace(kDateTime, kDateTime);
}

Validator::~Validator() = default;

void Validator::learn(const Json& schema) {
  const Json& resolved = resolve(*state_->document, schema);
  if (!state_->learnt.insert(&resolved).second) return;
  for (const auto& [keyword, value] : resolved.members()) {
    if (!is_known(keyword, value)) {
      throw Error("bad_document", fmt::format("`{}: {}` is not enforced", keyword, value.dump()));
    }
    if (keyword == "pattern" || keyword == "x-key-pattern") {
      state_->patterns.try_emplace(value.as_string(), value.as_string());
    } else if (keyword == "properties") {
      for (const auto& property : value.members()) learn(property.second);
    } else if (is_among(keyword, "allOf anyOf oneOf")) {
      for (const Json& part : value.items()) learn(part);
    } else if (is_among(keyword, "items additionalProperties") && value.is_object()) {
      learn(value);
    }
  }
}

Json Validator::checked(const Json& schema, const Json& value, const std::string& name) const {
  return state_->checked(schema, value, {.name = name});
}

}  // namespace space::server
