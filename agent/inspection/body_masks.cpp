#include "agent/inspection/body_masks.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace space::inspection {
namespace {

std::string_view take(std::string_view& input, uint64_t most) {
  const std::string_view front = input.substr(0, most);
  input.remove_prefix(front.size());
  return front;
}

// Whether `header` has its size now.
bool gather(std::string& header, size_t size, std::string_view& input) {
  if (header.size() < size) header += take(input, size - header.size());
  return header.size() >= size;
}

uint64_t read_big_endian(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

void append_big_endian(std::string& output, uint64_t number, size_t size) {
  while (size-- > 0) output += static_cast<char>(number >> (8 * size));
}

class PlainBody final : public BodyMask {
 public:
  bool add(const Masks& masks, std::string_view& input, std::string& output) override {
    stream_.add(masks, take(input, kDecoderStep), output);
    return true;
  }
  bool end(const Masks& masks, std::string& output) override {
    stream_.end(masks, output);
    return true;
  }

 private:
  MaskStream stream_;
};

class Messages final : public BodyMask {
 public:
  Messages(std::optional<Coding> coding, MemoryBudget& budget) : coding_(coding), budget_(&budget) {}

  bool add(const Masks& masks, std::string_view& input, std::string& output) override {
    if (prefix_.size() < kPrefix) {
      if (!gather(prefix_, kPrefix, input)) return true;
      if (!begin_message(masks, output)) return false;
    }
    const std::string_view piece = take(input, std::min<uint64_t>(left_, kDecoderStep));
    left_ -= piece.size();
    if (!decoder_) {
      stream_.add(masks, piece, output);
    } else if (!decompress(piece)) {
      return false;
    }
    // What is held back may be the start of a secret, in a body that only claims to be messages.
    if (left_ == 0 && !input.empty() && !are_known(static_cast<uint8_t>(input.front()))) return false;
    return left_ > 0 || end_message(masks, output);
  }

  bool end(const Masks& /*masks*/, std::string& /*output*/) override { return prefix_.empty(); }

 private:
  static constexpr size_t kPrefix = 5;
  static constexpr uint8_t kCompressed = 0x01;
  // With these, Connect and gRPC-Web mark their trailers.
  static constexpr uint8_t kKnownFlags = kCompressed | 0x02 | 0x80;

  uint8_t flags() const { return static_cast<uint8_t>(prefix_[0]); }

  static bool are_known(uint8_t flags) { return (flags & ~kKnownFlags) == 0; }

  bool begin_message(const Masks& masks, std::string& output) {
    if (!are_known(flags())) return false;
    left_ = read_big_endian(std::string_view(prefix_).substr(1));
    if ((flags() & kCompressed) == 0) {
      stream_.add(masks, prefix_, output);  // a secret may start in it
      return true;
    }
    if (!coding_ || coding_ == Coding::kIdentity) return false;
    lease_ = budget_->lease(kMaxCompressedMessage + memory_for(*coding_));
    if (!lease_) return false;
    decoder_ = Decoder::make(*coding_);
    return true;
  }

  bool decompress(std::string_view piece) {
    while (!piece.empty() || decoder_->has_more()) {
      if (!decoder_->step(piece, plain_) || plain_.size() > kMaxCompressedMessage) return false;
    }
    return true;
  }

  bool end_message(const Masks& masks, std::string& output) {
    if (decoder_) {
      if (!decoder_->is_whole()) return false;
      output += static_cast<char>(flags() & ~kCompressed);
      append_big_endian(output, plain_.size(), kPrefix - 1);
      MaskStream whole;
      for (std::string_view rest = plain_; !rest.empty();) whole.add(masks, take(rest, kDecoderStep), output);
      whole.end(masks, output);
      std::string().swap(plain_);
      decoder_.reset();
      lease_.reset();
    }
    stream_.end(masks, output);
    prefix_.clear();
    return true;
  }

  std::optional<Coding> coding_;
  MemoryBudget* budget_;
  std::string prefix_;
  uint64_t left_ = 0;
  MaskStream stream_;
  MemoryBudget::Lease lease_;  // these three in a compressed message
  std::unique_ptr<Decoder> decoder_;
  std::string plain_;
};

// Looks for a secret that starts in a frame's length, where it cannot be masked. A site that only claims to send frames
// may put one there. The verdict comes no later than a MaskStream would release the payload's first word.
class HeaderWatch {
 public:
  HeaderWatch(const Masks& masks, std::string header) : header_(std::move(header)), unseen_(masks.reach()) {
    stream_.add(masks, header_, masked_);
  }

  bool finds_secret(const Masks& masks, std::string_view payload, bool is_last) {
    if (masked_.size() < header_.size()) {
      const std::string_view start = take(payload, unseen_);
      unseen_ -= start.size();
      stream_.add(masks, start, masked_);
      if (is_last || unseen_ == 0) stream_.end(masks, masked_);
    }
    return !header_.starts_with(std::string_view(masked_).substr(0, header_.size()));
  }

 private:
  std::string header_;
  size_t unseen_;
  MaskStream stream_;
  std::string masked_;
};

// A message of one frame stays as it is. One of several is cut anew, since bytes are held back between its frames.
class WebSocket final : public BodyMask {
 public:
  bool add(const Masks& masks, std::string_view& input, std::string& output) override {
    if (!in_payload_) {
      if (!gather(header_, 2, input) || !gather(header_, header_size(), input)) return true;
      if (!begin_frame(output)) return false;
      watch_.emplace(masks, header_);
    }
    const std::string_view piece = take(input, std::min<uint64_t>(left_, kDecoderStep));
    left_ -= piece.size();
    if (watch_->finds_secret(masks, piece, left_ == 0)) return false;
    // As with messages, what is held back may be the start of a secret that runs on past the frame's end.
    if (left_ == 0 && !input.empty() && (static_cast<uint8_t>(input.front()) & kReserved) != 0) return false;
    MaskStream& stream = is_control() ? control_ : data_;
    if (is_final()) {
      stream.add(masks, piece, output);
      if (left_ == 0) stream.end(masks, output);
    } else {
      std::string fragment;
      stream.add(masks, piece, fragment);
      if (!fragment.empty()) {
        append_header(output, std::exchange(opcode_, kContinuation), fragment.size());
        output += fragment;
      }
    }
    in_payload_ = left_ > 0;
    if (!in_payload_) header_.clear();
    return true;
  }

  bool end(const Masks& /*masks*/, std::string& /*output*/) override { return header_.empty(); }

 private:
  static constexpr uint8_t kFinal = 0x80;
  static constexpr uint8_t kReserved = 0x70;
  static constexpr uint8_t kOpcode = 0x0F;
  static constexpr uint8_t kControl = 0x08;
  static constexpr uint8_t kContinuation = 0;
  static constexpr uint8_t kTwoByteLength = 126;
  static constexpr uint8_t kEightByteLength = 127;

  static void append_header(std::string& output, uint8_t first_byte, uint64_t length) {
    output += static_cast<char>(first_byte);
    if (length < kTwoByteLength) {
      output += static_cast<char>(length);
      return;
    }
    const bool fits = length <= UINT16_MAX;
    output += static_cast<char>(fits ? kTwoByteLength : kEightByteLength);
    append_big_endian(output, length, fits ? 2 : 8);
  }

  uint8_t first() const { return static_cast<uint8_t>(header_[0]); }
  uint8_t second() const { return static_cast<uint8_t>(header_[1]); }
  bool is_final() const { return (first() & kFinal) != 0; }
  bool is_control() const { return (first() & kControl) != 0; }
  size_t header_size() const {
    if (second() == kEightByteLength) return 10;
    return second() == kTwoByteLength ? 4 : 2;
  }

  bool begin_frame(std::string& output) {
    // Either would hide the payload: an extension such as compression, or a masking key.
    if ((first() & kReserved) != 0 || second() > kEightByteLength) return false;
    left_ = header_.size() == 2 ? second() : read_big_endian(std::string_view(header_).substr(2));
    if (left_ > INT64_MAX) return false;
    if (is_control()) {
      append_header(output, first(), left_);
      return is_final();
    }
    const uint8_t opcode = first() & kOpcode;
    if (in_message_ != (opcode == kContinuation)) return false;
    if (!in_message_) opcode_ = opcode;
    in_message_ = !is_final();
    if (is_final()) append_header(output, kFinal | opcode_, data_.held() + left_);
    return true;
  }

  std::string header_;
  std::optional<HeaderWatch> watch_;
  bool in_payload_ = false;
  uint64_t left_ = 0;
  bool in_message_ = false;
  uint8_t opcode_ = kContinuation;  // of the next data frame that is sent
  MaskStream data_;
  MaskStream control_;
};

}  // namespace

std::unique_ptr<BodyMask> mask_plain_body() { return std::make_unique<PlainBody>(); }

std::unique_ptr<BodyMask> mask_messages(std::optional<Coding> coding, MemoryBudget& budget) {
  return std::make_unique<Messages>(coding, budget);
}

std::unique_ptr<BodyMask> mask_websocket() { return std::make_unique<WebSocket>(); }

}  // namespace space::inspection
