#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace space {

// A JSON value whose objects keep their keys sorted, so that equal values have one spelling.
// nlohmann-json reads the text, in one file: its header would add five seconds to every file that saw it.
class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Members = std::vector<Member>;
  enum class Type { kNull, kBool, kInteger, kReal, kString, kArray, kObject };

  Json();
  Json(std::nullptr_t);
  Json(bool value);
  Json(int64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  Json(Array items);
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json array(Array items = {});
  // Of two members with one key, the later stays.
  static Json object(Members members = {});

  // Throws "bad_json", also past 64 levels of nesting.
  static Json parse(std::string_view text);
  // Bytes that are not UTF-8 become U+FFFD.
  std::string dump() const;
  std::string dump_indented() const;

  Type type() const { return static_cast<Type>(value_.index()); }
  bool is_null() const { return type() == Type::kNull; }
  bool is_string() const { return type() == Type::kString; }
  bool is_array() const { return type() == Type::kArray; }
  bool is_object() const { return type() == Type::kObject; }

  // Each throws "bad_json" for a value of another type. Null counts as an empty array or object.
  bool as_bool() const;
  int64_t as_integer() const;
  double as_real() const;
  const std::string& as_string() const;
  const Array& items() const;
  const Members& members() const;

  const Json* find(std::string_view key) const;
  // Null for a key that is missing.
  const Json& operator[](std::string_view key) const;

  // These turn null into an object or an array.
  void set(std::string_view key, Json value);
  void erase(std::string_view key);
  void push_back(Json item);

  bool operator==(const Json& other) const;

 private:
  std::variant<std::nullptr_t, bool, int64_t, double, std::string, Array, Members> value_;
};

}  // namespace space
