#include "support/base/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space {
namespace {

[[noreturn]] void throw_wrong_type(Json::Type wanted, Json::Type found) {
  constexpr std::array kNames{"null", "a boolean", "an integer", "a number", "a string", "an array", "an object"};
  throw Error("bad_json", fmt::format("expected {}, found {}", kNames.at(static_cast<size_t>(wanted)),
                                      kNames.at(static_cast<size_t>(found))));
}

template <typename Members>
auto place_of(Members& members, std::string_view key) {
  return std::ranges::lower_bound(members, key, {}, [](const Json::Member& m) { return std::string_view(m.first); });
}

// Sorts pointers, since members are costly to move. Of two with one key, the later stays.
Json::Members sorted_by_key(Json::Members& members) {
  std::vector<Json::Member*> order;
  order.reserve(members.size());
  for (Json::Member& member : members) order.push_back(&member);
  std::ranges::sort(order, [](const Json::Member* left, const Json::Member* right) {
    const int by_key = left->first.compare(right->first);
    return by_key != 0 ? by_key < 0 : left > right;
  });
  Json::Members sorted;
  sorted.reserve(members.size());
  for (Json::Member* member : order) {
    if (sorted.empty() || sorted.back().first != member->first) sorted.push_back(std::move(*member));
  }
  return sorted;
}

void write_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\'; };
  out += '"';
  for (size_t length = 0; !text.empty(); text.remove_prefix(std::max<size_t>(length, 1))) {
    const char lead = text[0];
    length = std::ranges::find_if_not(text, is_plain) - text.begin();
    if (length > 0) {
      out += text.substr(0, length);
      continue;
    }
    length = utf8_length(text);
    if (length == 0) {
      out += "\xEF\xBF\xBD";
    } else if (length > 1) {
      out += text.substr(0, length);
    } else if (lead == '"' || lead == '\\') {
      (out += '\\') += lead;
    } else if (lead == '\n') {
      out += "\\n";
    } else if (lead == '\t') {
      out += "\\t";
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(lead));
    }
  }
  out += '"';
}

class Writer {
 public:
  explicit Writer(bool indented) : indented_(indented) {}
  std::string text(const Json& value) && {
    write(value);
    return std::move(out_);
  }

 private:
  void write(const Json& value) {
    switch (value.type()) {
      case Json::Type::kNull:
        out_ += "null";
        break;
      case Json::Type::kBool:
        out_ += value.as_bool() ? "true" : "false";
        break;
      case Json::Type::kInteger:
        out_ += std::to_string(value.as_integer());
        break;
      case Json::Type::kReal:
        out_ += std::isfinite(value.as_real()) ? fmt::format("{}", value.as_real()) : "null";
        break;
      case Json::Type::kString:
        write_string(out_, value.as_string());
        break;
      case Json::Type::kArray:
        write_list('[', value.items(), ']');
        break;
      case Json::Type::kObject:
        write_list('{', value.members(), '}');
        break;
    }
  }

  void write(const Json::Member& member) {
    write_string(out_, member.first);
    out_ += indented_ ? ": " : ":";
    write(member.second);
  }

  template <typename Entry>
  void write_list(char open, const std::vector<Entry>& entries, char close) {
    out_ += open;
    ++depth_;
    for (const Entry& entry : entries) {
      if (&entry != entries.data()) out_ += ',';
      break_line();
      write(entry);
    }
    --depth_;
    if (!entries.empty()) break_line();
    out_ += close;
  }

  void break_line() {
    if (indented_) (out_ += '\n').append(depth_ * 2, ' ');
  }

  bool indented_;
  size_t depth_ = 0;
  std::string out_;
};

}  // namespace

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(bool value) : value_(value) {}
Json::Json(int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

// Both go by way of a temporary, because `other` may be a part of this value.
Json& Json::operator=(const Json& other) {
  if (this != &other) *this = Json(other);
  return *this;
}

Json& Json::operator=(Json&& other) noexcept {
  auto taken = std::move(other.value_);
  value_ = std::move(taken);
  return *this;
}

Json Json::array(Array items) { return {std::move(items)}; }

Json Json::object(Members members) {
  if (std::ranges::adjacent_find(members, std::greater_equal(), &Member::first) != members.end()) {
    members = sorted_by_key(members);
  }
  Json object;
  object.value_ = std::move(members);
  return object;
}

std::string Json::dump() const { return Writer(false).text(*this); }
std::string Json::dump_indented() const { return Writer(true).text(*this); }

bool Json::as_bool() const {
  if (type() != Type::kBool) throw_wrong_type(Type::kBool, type());
  return std::get<bool>(value_);
}

int64_t Json::as_integer() const {
  if (type() != Type::kInteger) throw_wrong_type(Type::kInteger, type());
  return std::get<int64_t>(value_);
}

double Json::as_real() const {
  if (type() == Type::kInteger) return static_cast<double>(as_integer());
  if (type() != Type::kReal) throw_wrong_type(Type::kReal, type());
  return std::get<double>(value_);
}

const std::string& Json::as_string() const {
  if (!is_string()) throw_wrong_type(Type::kString, type());
  return std::get<std::string>(value_);
}

const Json::Array& Json::items() const {
  static const Array none;
  if (is_null()) return none;
  if (!is_array()) throw_wrong_type(Type::kArray, type());
  return std::get<Array>(value_);
}

const Json::Members& Json::members() const {
  static const Members none;
  if (is_null()) return none;
  if (!is_object()) throw_wrong_type(Type::kObject, type());
  return std::get<Members>(value_);
}

const Json* Json::find(std::string_view key) const {
  const auto place = place_of(members(), key);
  return place != members().end() && place->first == key ? &place->second : nullptr;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json missing;
  const Json* found = find(key);
  return found != nullptr ? *found : missing;
}

void Json::set(std::string_view key, Json value) {
  if (members().empty()) value_ = Members();
  auto& all = std::get<Members>(value_);
  const auto place = place_of(all, key);
  if (place != all.end() && place->first == key) {
    place->second = std::move(value);
  } else {
    all.emplace(place, key, std::move(value));
  }
}

void Json::erase(std::string_view key) {
  if (find(key) == nullptr) return;
  auto& all = std::get<Members>(value_);
  all.erase(place_of(all, key));
}

void Json::push_back(Json item) {
  if (items().empty()) value_ = Array();
  std::get<Array>(value_).push_back(std::move(item));
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace space
