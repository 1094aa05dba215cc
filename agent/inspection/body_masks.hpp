#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agent/inspection/decoder.hpp"
#include "agent/inspection/masks.hpp"
#include "agent/inspection/memory_budget.hpp"

namespace space::inspection {

// Masks a response's body, and leaves whole the framing that it has inside.
class BodyMask {
 public:
  virtual ~BodyMask() = default;

  // Takes some of `input`, which is not empty. False if the body cannot be read, and so cannot be masked.
  virtual bool add(const Masks& masks, std::string_view& input, std::string& output) = 0;
  virtual bool end(const Masks& masks, std::string& output) = 0;
};

std::unique_ptr<BodyMask> mask_plain_body();

// The longest that a compressed message may become. It is also gRPC's default limit.
constexpr size_t kMaxCompressedMessage = 4 << 20;

// The messages of gRPC, gRPC-Web or Connect, each after its flags and its length. A compressed one is sent on plain.
// `budget` outlives the result.
std::unique_ptr<BodyMask> mask_messages(std::optional<Coding> coding, MemoryBudget& budget);

// A server's WebSocket frames, with no extension.
std::unique_ptr<BodyMask> mask_websocket();

}  // namespace space::inspection
