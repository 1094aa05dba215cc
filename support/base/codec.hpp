#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/base/json.hpp"

// Turns messages and records into JSON and back: `to_json(value)` and `from_json<T>(json)`.
//
// - A struct lists its members in SPACE_FIELDS(a, b), and their names are the keys. A missing key keeps the default
//   and an unknown key is passed over, so that releases can add fields.
// - An enum has a function beside it: `constexpr auto enum_names(Colour) { return std::array{"red", "green"}; }`.
// - Any other type has `Json to_json() const` and `static T from_json(const Json&)`.
#define SPACE_FIELDS(...)                               \
  template <typename Visitor>                           \
  void visit_fields(Visitor& visitor) {                 \
    visitor.visit_each(#__VA_ARGS__ ", ", __VA_ARGS__); \
  }                                                     \
  template <typename Visitor>                           \
  void visit_fields(Visitor& visitor) const {           \
    visitor.visit_each(#__VA_ARGS__ ", ", __VA_ARGS__); \
  }

namespace space {

template <typename T>
Json to_json(const T& value);
// Throws "bad_json" for a value of the wrong shape.
template <typename T>
T from_json(const Json& json);

template <typename Enum>
  requires std::is_enum_v<Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(value).at(static_cast<size_t>(value));
}

namespace codec {

std::string_view take_name(std::string_view& names);
size_t index_of(std::span<const char* const> names, const std::string& name);
[[noreturn]] void throw_out_of_range(int64_t value);

template <typename T, template <typename...> typename Template>
constexpr bool kIs = false;
template <typename... Arguments, template <typename...> typename Template>
constexpr bool kIs<Template<Arguments...>, Template> = true;

struct Encoder {
  template <typename... Fields>
  void visit_each(std::string_view names, const Fields&... fields) {
    members.reserve(sizeof...(fields));
    (members.emplace_back(take_name(names), space::to_json(fields)), ...);
  }
  Json::Members members;
};

struct Decoder {
  template <typename... Fields>
  void visit_each(std::string_view names, Fields&... fields) {
    (visit(object->find(take_name(names)), fields), ...);
  }
  template <typename Field>
  static void visit(const Json* found, Field& field) {
    if (found != nullptr) field = space::from_json<Field>(*found);
  }
  const Json* object;
};

}  // namespace codec

template <typename T>
Json to_json(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (codec::kIs<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (codec::kIs<T, std::vector>) {
    Json::Array items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(to_json(item));
    return items;
  } else if constexpr (codec::kIs<T, std::map>) {
    Json::Members members;
    for (const auto& [key, item] : value) members.emplace_back(key, to_json(item));
    return Json::object(std::move(members));
  } else if constexpr (std::is_constructible_v<Json, T>) {
    return Json(value);
  } else if constexpr (requires { value.to_json(); }) {
    return value.to_json();
  } else {
    codec::Encoder encoder;
    value.visit_fields(encoder);
    return Json::object(std::move(encoder.members));
  }
}

template <typename T>
T from_json(const Json& json) {
  if constexpr (std::is_same_v<T, Json>) {
    return json;
  } else if constexpr (std::is_same_v<T, bool>) {
    return json.as_bool();
  } else if constexpr (std::is_integral_v<T>) {
    if (!std::in_range<T>(json.as_integer())) codec::throw_out_of_range(json.as_integer());
    return static_cast<T>(json.as_integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    return json.as_real();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return json.as_string();
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(codec::index_of(enum_names(T{}), json.as_string()));
  } else if constexpr (codec::kIs<T, std::optional>) {
    return json.is_null() ? T() : T(from_json<typename T::value_type>(json));
  } else if constexpr (codec::kIs<T, std::vector>) {
    T items;
    items.reserve(json.items().size());
    for (const Json& item : json.items()) items.push_back(from_json<typename T::value_type>(item));
    return items;
  } else if constexpr (codec::kIs<T, std::map>) {
    T members;
    for (const auto& [key, item] : json.members()) members.emplace(key, from_json<typename T::mapped_type>(item));
    return members;
  } else if constexpr (requires { T::from_json(json); }) {
    return T::from_json(json);
  } else {
    T value{};
    codec::Decoder decoder{&json};
    value.visit_fields(decoder);
    return value;
  }
}

}  // namespace space
