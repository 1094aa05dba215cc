#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/e2b/wire/body.hpp"

// The streams of Connect RPC. A frame is a byte of flags, a big-endian length of four bytes, and a message.
namespace space::server::e2b {

constexpr size_t kLargestMessage = 4 << 20;
constexpr uint8_t kEndOfStream = 2;

std::string frame_of(std::string_view message, uint8_t flags = 0);

// Takes exactly one frame of a client's. Nothing if the body has ended before it. Throws "bad_request", and
// "too_large" before it reads a message that is over the limit.
std::optional<std::string> read_frame(const Body& body);

}  // namespace space::server::e2b
