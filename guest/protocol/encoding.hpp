#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/base/codec.hpp"

// The channel's form of a struct with SPACE_FIELDS: its fields in order, each after its length. JSON would not do,
// since paths, arguments and output are bytes of any kind.
//
// Fields that are missing at the end keep their defaults, and further ones are passed over. So a release may add a
// field at the end of a message, and may never move or remove one.
namespace space::guest {

constexpr size_t kLengthSize = 4;
// In a list of structs, each of which takes far more memory than the four bytes that can stand for it.
constexpr size_t kMaxListedStructs = 16 << 10;

// Numbers are little-endian, of `size` bytes.
void append_number(std::string& out, uint64_t value, size_t size);
uint64_t read_number(std::string_view bytes);

namespace encoding {

// Fills in the length that was left blank at `position`.
void close_item(std::string& out, size_t position);
std::optional<std::string_view> take_item(std::string_view& bytes);

template <typename T>
void write(std::string& out, const T& value);
template <typename T>
bool read(std::string_view bytes, T& value);

struct Writer {
  template <typename... Fields>
  void visit_each(std::string_view /*names*/, const Fields&... fields) {
    (add(fields), ...);
  }
  template <typename T>
  void add(const T& value) {
    const size_t position = out->size();
    out->append(kLengthSize, '\0');
    write(*out, value);
    close_item(*out, position);
  }
  std::string* out;
};

struct Reader {
  template <typename... Fields>
  void visit_each(std::string_view /*names*/, Fields&... fields) {
    (take(fields), ...);
  }
  template <typename T>
  void take(T& value) {
    if (!more()) return;
    const std::optional<std::string_view> item = take_item(rest);
    valid = item && read(*item, value);
  }
  bool more() const { return valid && !rest.empty(); }
  std::string_view rest;
  bool valid = true;
};

template <typename T>
void write(std::string& out, const T& value) {
  Writer writer{&out};
  if constexpr (std::is_integral_v<T>) {
    append_number(out, value, sizeof(T));
  } else if constexpr (std::is_same_v<T, std::string>) {
    out += value;
  } else if constexpr (codec::kIs<T, std::optional>) {
    if (value) writer.add(*value);
  } else if constexpr (codec::kIs<T, std::vector>) {
    for (const auto& item : value) writer.add(item);
  } else if constexpr (!std::is_empty_v<T>) {
    value.visit_fields(writer);
  }
}

template <typename T>
bool read(std::string_view bytes, T& value) {
  Reader reader{bytes};
  if constexpr (std::is_integral_v<T>) {
    if (bytes.size() != sizeof(T)) return false;
    value = static_cast<T>(read_number(bytes));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = bytes;
  } else if constexpr (codec::kIs<T, std::optional>) {
    if (reader.more()) reader.take(value.emplace());
  } else if constexpr (codec::kIs<T, std::vector>) {
    while (reader.more()) {
      if (!std::is_same_v<typename T::value_type, std::string> && value.size() == kMaxListedStructs) return false;
      reader.take(value.emplace_back());
    }
  } else if constexpr (!std::is_empty_v<T>) {
    value.visit_fields(reader);
  }
  return reader.valid;
}

}  // namespace encoding

template <typename T>
std::string encode(const T& value) {
  std::string out;
  encoding::write(out, value);
  return out;
}

// Nothing, for bytes of the wrong shape.
template <typename T>
std::optional<T> decode(std::string_view bytes) {
  T value{};
  if (!encoding::read(bytes, value)) return std::nullopt;
  return value;
}

}  // namespace space::guest
