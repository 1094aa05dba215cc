#include "guest/protocol/frames.hpp"

#include <algorithm>
#include <utility>

#include "guest/protocol/encoding.hpp"

namespace space::guest {
namespace {

constexpr size_t kStreamSize = 4;
constexpr size_t kHeaderSize = 1 + kStreamSize + kLengthSize;

}  // namespace

void FrameWriter::restart() {
  bytes_ = kMarker;
  sent_ = 0;
}

void FrameWriter::add(Kind kind, uint32_t stream, std::string_view body) {
  bytes_.erase(0, std::exchange(sent_, 0));
  do {
    std::string_view payload = body.substr(0, kMaxFramePayload);
    // A marker in the data is cut in two.
    if (const size_t marker = payload.find(kMarker); marker != std::string_view::npos) {
      payload = payload.substr(0, marker + 1);
    }
    body.remove_prefix(payload.size());
    bytes_.push_back(static_cast<char>(body.empty() ? kind : Kind::kPart));
    append_number(bytes_, stream, kStreamSize);
    append_number(bytes_, payload.size(), kLengthSize);
    bytes_ += payload;
    bytes_.push_back('\0');
  } while (!body.empty());
}

void FrameWriter::mark_sent(size_t count) { sent_ += count; }

void FrameReader::feed(std::string_view bytes) {
  bytes_.erase(0, taken_);
  searched_ -= std::min(searched_, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<Message> FrameReader::next() {
  while (true) {
    const size_t marker = find_marker();
    const std::string_view bytes = std::string_view(bytes_).substr(0, marker).substr(taken_);
    if (const std::optional<std::string_view> payload = take_frame(bytes)) {
      body_ += *payload;
      const auto kind = static_cast<Kind>(bytes[0]);
      const auto stream = static_cast<uint32_t>(read_number(bytes.substr(1, kStreamSize)));
      if (kind != Kind::kPart) return Message{kind, stream, std::exchange(body_, {})};
    } else if (marker != std::string::npos) {
      taken_ = marker + kMarker.size();
      in_step_ = true;
      body_.clear();
    } else {
      if (!in_step_) taken_ = searched_;
      return std::nullopt;
    }
  }
}

std::optional<std::string_view> FrameReader::take_frame(std::string_view bytes) {
  if (!in_step_ || bytes.size() < kHeaderSize) return std::nullopt;
  const auto kind = static_cast<Kind>(bytes[0]);
  const uint64_t length = read_number(bytes.substr(1 + kStreamSize, kLengthSize));
  in_step_ = kind >= Kind::kPart && kind <= Kind::kFailure && length <= kMaxFramePayload &&
             body_.size() + length <= kMaxMessage && (length > 0 || kind != Kind::kPart);
  if (!in_step_ || bytes.size() <= kHeaderSize + length) return std::nullopt;
  in_step_ = bytes[kHeaderSize + length] == '\0';
  if (!in_step_) return std::nullopt;
  taken_ += kHeaderSize + length + 1;
  return bytes.substr(kHeaderSize, length);
}

size_t FrameReader::find_marker() {
  searched_ = std::max(searched_, taken_);
  const size_t marker = bytes_.find(kMarker, searched_);
  // The last bytes may be the start of a marker.
  const size_t clear = bytes_.size() - std::min(bytes_.size(), kMarker.size() - 1);
  searched_ = marker != std::string::npos ? marker : std::max(searched_, clear);
  return marker;
}

}  // namespace space::guest
