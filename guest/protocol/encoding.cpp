#include "guest/protocol/encoding.hpp"

namespace space::guest {

void append_number(std::string& out, uint64_t value, size_t size) {
  for (size_t index = 0; index < size; ++index) out.push_back(static_cast<char>(value >> (8 * index)));
}

uint64_t read_number(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t index = bytes.size(); index > 0; --index) value = value << 8 | static_cast<uint8_t>(bytes[index - 1]);
  return value;
}

namespace encoding {

void close_item(std::string& out, size_t position) {
  std::string length;
  append_number(length, out.size() - position - kLengthSize, kLengthSize);
  length.copy(&out[position], kLengthSize);
}

std::optional<std::string_view> take_item(std::string_view& bytes) {
  if (bytes.size() < kLengthSize) return std::nullopt;
  const uint64_t length = read_number(bytes.substr(0, kLengthSize));
  if (length > bytes.size() - kLengthSize) return std::nullopt;
  const std::string_view item = bytes.substr(kLengthSize, length);
  bytes.remove_prefix(kLengthSize + length);
  return item;
}

}  // namespace encoding
}  // namespace space::guest
