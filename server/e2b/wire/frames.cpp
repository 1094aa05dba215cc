#include "server/e2b/wire/frames.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"

namespace space::server::e2b {
namespace {

constexpr size_t kHeadSize = 5;
constexpr size_t kStep = 64 << 10;

// Fewer only at the body's end. It grows as they come, so a length alone costs no memory.
std::string read_bytes(const Body& body, size_t wanted) {
  std::string bytes;
  for (size_t count = 1; count > 0 && bytes.size() < wanted;) {
    const size_t had = bytes.size();
    bytes.resize(std::min(wanted, had + kStep));
    count = body(std::span(bytes).subspan(had));
    bytes.resize(had + count);
  }
  return bytes;
}

[[noreturn]] void throw_cut_short() { throw Error("bad_request", "the request ends inside a frame"); }

}  // namespace

std::string frame_of(std::string_view message, uint8_t flags) {
  std::string frame(1, static_cast<char>(flags));
  for (int shift = 24; shift >= 0; shift -= 8) frame += static_cast<char>(message.size() >> shift);
  return frame.append(message);
}

std::optional<std::string> read_frame(const Body& body) {
  const std::string head = read_bytes(body, kHeadSize);
  if (head.empty()) return std::nullopt;
  if (head.size() < kHeadSize) throw_cut_short();
  if (head[0] != 0) throw Error("bad_request", "a frame of the request has flags", "send it framed, and uncompressed");
  size_t length = 0;
  for (const char byte : head.substr(1)) length = (length << 8) | static_cast<uint8_t>(byte);
  if (length > kLargestMessage) {
    throw Error("too_large", fmt::format("a frame of {} bytes is over the limit of {}", length, kLargestMessage));
  }
  std::string message = read_bytes(body, length);
  if (message.size() < length) throw_cut_short();
  return message;
}

}  // namespace space::server::e2b
