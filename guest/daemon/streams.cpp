#include "guest/daemon/streams.hpp"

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
  if (bytes_.size() < bytes_.capacity() / 4) bytes_.shrink_to_fit();
}

void OutputStream::watch(Watches& watches) {
  if (source_ && (ended_ || buffer_.room() > 0)) watches.add(source_, POLLIN, [this](short) { pull(); });
}

std::string_view OutputStream::from(uint64_t offset) {
  if (offset < start_ || offset - start_ > buffer_.bytes().size()) {
    throw Error("bad_offset", "the output at byte " + std::to_string(offset) + " is not held");
  }
  buffer_.drop(offset - start_);
  start_ = offset;
  // No event says that a pipe is empty, so look.
  while (left_ && !ended_ && buffer_.room() > 0) pull();
  return buffer_.bytes();
}

void OutputStream::finish() { left_ = kLargestPipe; }

void OutputStream::discard() {
  buffer_.drop(buffer_.bytes().size());
  ended_ = true;
}

void OutputStream::pull() {
  static std::array<char, 64 << 10> scratch;
  const size_t wanted = ended_ ? scratch.size() : std::min(scratch.size(), buffer_.room());
  if (wanted == 0) return;
  const ssize_t count = read(source_.get(), scratch.data(), wanted);
  if (count < 0 && errno == EAGAIN) {
    ended_ = ended_ || left_;
  } else if (count <= 0) {
    source_.close();
    ended_ = true;
  } else if (!ended_) {
    const auto size = static_cast<size_t>(count);
    buffer_.append({scratch.data(), size});
    if (left_) *left_ -= std::min(*left_, size);
    ended_ = left_ == 0U;
  }
}

void InputStream::watch(Watches& watches) {
  if (!sink_ || buffer_.bytes().empty()) return;
  watches.add(sink_, POLLOUT, [this](short events) {
    if ((events & POLLOUT) != 0) {
      push();
    } else {
      close();
    }
  });
}

void InputStream::accept(const Write& write) {
  if (!sink_ || ended_) return;
  if (write.offset > received_) {
    throw Error("bad_offset", "the input has a gap after byte " + std::to_string(received_));
  }
  const size_t repeated = std::min(received_ - write.offset, write.bytes.size());
  const std::string_view fresh = std::string_view(write.bytes).substr(repeated, buffer_.room());
  buffer_.append(fresh);
  received_ += fresh.size();
  if (!fresh.empty()) mid_line_ = fresh.back() != '\n';
  ended_ = write.last && received_ >= write.offset + write.bytes.size();
  // A terminal has no end but the key, whose first press only hands over an unfinished line.
  if (ended_ && terminal_) buffer_.append(std::string(mid_line_ ? 2 : 1, kEndOfFileKey));
  push();
}

void InputStream::close() {
  sink_.close();
  buffer_.drop(buffer_.bytes().size());
}

InputState InputStream::state() const {
  // Credit comes in large steps, or a slow reader would cost a call for every page.
  const size_t room = buffer_.room();
  const size_t credit = room >= kChunkSize || buffer_.bytes().empty() ? std::min(room, kChunkSize) : 0;
  return {.received = received_, .credit = static_cast<uint32_t>(credit), .closed = !sink_ || ended_};
}

void InputStream::push() {
  const ssize_t count = ::write(sink_.get(), buffer_.bytes().data(), buffer_.bytes().size());
  if (count >= 0) {
    buffer_.drop(count);
    if (ended_ && !terminal_ && buffer_.bytes().empty()) close();
  } else if (errno != EAGAIN) {
    close();
  }
}

}  // namespace space::guest
