#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "guest/daemon/watches.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// Bytes on their way to or from a process. All buffers share one allowance of memory, and each keeps a little room
// when that is spent, so that stalled streams slow the others at worst.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { drop(bytes_.size()); }

  std::string_view bytes() const { return bytes_; }
  size_t room() const;
  void append(std::string_view bytes);
  void drop(size_t count);

 private:
  static inline size_t total_size = 0;
  std::string bytes_;
};

// A process's stdout or stderr. Bytes stay until a reader asks for later ones.
class OutputStream {
 public:
  explicit OutputStream(Fd source) : source_(std::move(source)), ended_(!source_) {}

  void watch(Watches& watches);
  // Frees all before `offset`, and returns what is held from there on.
  std::string_view from(uint64_t offset);
  // The process has exited, so the stream ends with what its pipe holds now, even if a child keeps that open.
  void finish();
  void discard();

  bool ended() const { return ended_; }
  // Whether something may still write. After the end that is read and thrown away, so that it gets no SIGPIPE.
  bool open() const { return static_cast<bool>(source_); }

 private:
  void pull();

  Fd source_;
  Buffer buffer_;
  uint64_t start_ = 0;
  std::optional<size_t> left_;  // after finish(), the most that the process can have written
  bool ended_;
};

// A process's stdin.
class InputStream {
 public:
  InputStream(Fd sink, bool terminal) : sink_(std::move(sink)), terminal_(terminal) {}

  void watch(Watches& watches);
  void accept(const Write& write);
  void close();

  InputState state() const;
  const Fd& sink() const { return sink_; }

 private:
  void push();

  Fd sink_;
  bool terminal_;
  Buffer buffer_;
  uint64_t received_ = 0;
  bool mid_line_ = false;
  bool ended_ = false;
};

}  // namespace space::guest
