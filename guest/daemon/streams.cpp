#include "guest/daemon/streams.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr size_t kAllowance = 4 << 20;
// One chunk on its way, and the next.
constexpr size_t kLargestBuffer = 2 * kChunkSize;
constexpr size_t kSmallestBuffer = 8 << 10;
constexpr size_t kLargestPipe = 1 << 20;
constexpr char kEndOfFileKey = '\x04';

}  // namespace

size_t Buffer::room() const {
  const size_t spare = kAllowance - std::min(kAllowance, total_size);
  const size_t limit = std::clamp(bytes_.size() + spare, kSmallestBuffer, kLargestBuffer);
  return limit - std::min(limit, bytes_.size());
}

void Buffer::append(std::string_view bytes) {
  bytes_ += bytes;
  total_size += bytes.size();
}

void Buffer::drop(size_t count) {
  bytes_.erase(0, count);
  total_size -= count;
  dropped_ += count;
  if (bytes_.size() < bytes_.capacity() / 4) bytes_.shrink_to_fit();
}

void Buffer::drop_before(uint64_t offset) {
  if (offset < dropped_ || offset - dropped_ > bytes_.size()) {
    throw Error("bad_offset", "the output at byte " + std::to_string(offset) + " is not held");
  }
  drop(offset - dropped_);
}

OutputStream::OutputStream(Fd source, OutputSink& sink, std::function<void()> on_change)
    : source_(std::move(source),
              [this](uint32_t /*events*/) {
                pull();
                resume();
                on_change_();
              }),
      sink_(source_ ? &sink : nullptr),
      on_change_(std::move(on_change)) {
  resume();
}

void OutputStream::resume() {
  // No event says that a pipe is empty, so look.
  while (left_ && !ended() && sink_->room() > 0) pull();
  source_.want(ended() || sink_->room() > 0 ? EPOLLIN : 0U);
}

void OutputStream::finish() {
  left_ = kLargestPipe;
  resume();
}

void OutputStream::discard() {
  sink_ = nullptr;
  resume();
}

void OutputStream::pull() {
  static std::array<char, 64 << 10> scratch;
  const size_t wanted = ended() ? scratch.size() : std::min(scratch.size(), sink_->room());
  if (wanted == 0) return;
  const ssize_t count = read(source_.fd().get(), scratch.data(), wanted);
  if (count < 0 && errno == EAGAIN) {
    if (left_) sink_ = nullptr;
  } else if (count <= 0) {
    broken_ = count < 0;
    source_.reset();
    sink_ = nullptr;
  } else if (!ended()) {
    const auto size = static_cast<size_t>(count);
    sink_->append({scratch.data(), size});
    if (left_) *left_ -= std::min(*left_, size);
    if (left_ == 0U) sink_ = nullptr;
  }
}

InputStream::InputStream(Fd sink, Type type, std::function<void()> on_change)
    : sink_(std::move(sink),
            [this](uint32_t events) {
              if ((events & EPOLLOUT) != 0) {
                push();
              } else {
                close();
              }
              on_change_();
            }),
      type_(type),
      on_change_(std::move(on_change)) {}

void InputStream::accept(const Write& write) {
  if (!sink_ || ended_) return;
  if (write.offset > received_) {
    throw Error("bad_offset", "the input has a gap after byte " + std::to_string(received_));
  }
  const size_t repeated = std::min(received_ - write.offset, write.bytes.size());
  take(std::string_view(write.bytes).substr(repeated), write.last);
}

size_t InputStream::take(std::string_view bytes, bool last) {
  if (!sink_ || ended_) return 0;
  const std::string_view fresh = bytes.substr(0, buffer_.room());
  buffer_.append(fresh);
  received_ += fresh.size();
  if (!fresh.empty()) mid_line_ = fresh.back() != '\n';
  ended_ = last && fresh.size() == bytes.size();
  // A terminal has no end but the key, whose first press only hands over an unfinished line.
  if (ended_ && type_ == Type::kTerminal) buffer_.append(std::string(mid_line_ ? 2 : 1, kEndOfFileKey));
  push();
  return fresh.size();
}

void InputStream::close() {
  sink_.reset();
  buffer_.drop(buffer_.bytes().size());
}

InputState InputStream::state() const {
  // Credit comes in large steps, or a slow reader would cost a call for every page.
  const size_t room = buffer_.room();
  const size_t credit = room >= kChunkSize || buffer_.bytes().empty() ? std::min(room, kChunkSize) : 0;
  return {.received = received_, .credit = static_cast<uint32_t>(credit), .closed = !sink_ || ended_};
}

void InputStream::push() {
  if (!buffer_.bytes().empty()) {
    const ssize_t count = ::write(sink().get(), buffer_.bytes().data(), buffer_.bytes().size());
    if (count < 0 && errno != EAGAIN) return close();
    if (count > 0) buffer_.drop(count);
  }
  sink_.want(buffer_.bytes().empty() ? 0U : EPOLLOUT);
  if (!ended_ || type_ == Type::kTerminal || !buffer_.bytes().empty()) return;
  if (type_ == Type::kSocket) shutdown(sink().get(), SHUT_WR);
  close();
}

}  // namespace space::guest
