#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Carries messages over a byte stream that may break at any byte, with neither end being told.
//
// Each end starts a connection with the marker, and never sends those bytes anywhere else. So a reader that sees it
// drops whatever was half sent. A frame is its kind (1 byte), stream (4), length (4), payload, and a zero byte. The
// marker holds no zero, so its first bytes can never pass for the missing end of a frame.
namespace space::guest {

constexpr std::string_view kMarker = "\xf5\xc0space\xff\xc1start\xfe\xf8";
constexpr size_t kMaxFramePayload = 64 << 10;
constexpr size_t kMaxMessage = 1 << 20;

enum class Kind : uint8_t {
  kPart = 1,  // a piece of a message, whose kind is that of its last frame
  kHello = 2,
  kCall = 3,
  kReply = 4,
  kFailure = 5,
};

struct Message {
  Kind kind = Kind::kHello;
  uint32_t stream = 0;
  std::string body;
  bool operator==(const Message&) const = default;
};

// Bytes that wait to be sent.
class FrameWriter {
 public:
  // Drops what is unsent, and begins a new connection.
  void restart();
  void add(Kind kind, uint32_t stream, std::string_view body);

  std::string_view unsent() const { return std::string_view(bytes_).substr(sent_); }
  void mark_sent(size_t count);

 private:
  std::string bytes_;
  size_t sent_ = 0;
};

// Takes any bytes at all. It holds at most one message and one frame, beyond what was last fed to it.
class FrameReader {
 public:
  // Call next() until it gives nothing before feeding more.
  void feed(std::string_view bytes);
  std::optional<Message> next();

  // False before the first marker, and from a malformed or oversized message until the next marker.
  bool in_step() const { return in_step_; }

 private:
  // The payload of the whole frame that starts `bytes`, if there is one.
  std::optional<std::string_view> take_frame(std::string_view bytes);
  size_t find_marker();

  std::string bytes_;
  size_t taken_ = 0;
  size_t searched_ = 0;  // no marker starts between taken_ and here
  bool in_step_ = false;
  std::string body_;
};

}  // namespace space::guest
