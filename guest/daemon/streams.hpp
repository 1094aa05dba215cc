#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "guest/daemon/loop.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// Where output goes. While it has no room, whatever writes that output waits.
class OutputSink {
 public:
  OutputSink() = default;
  OutputSink(const OutputSink&) = delete;
  OutputSink& operator=(const OutputSink&) = delete;
  virtual ~OutputSink() = default;

  virtual size_t room() const = 0;
  virtual void append(std::string_view bytes) = 0;
};

// Bytes on their way to or from a process or a port. All buffers share one allowance of memory, and each keeps a little
// room when that is spent, so that stalled streams slow the others at worst.
class Buffer final : public OutputSink {
 public:
  ~Buffer() override { drop(bytes_.size()); }

  std::string_view bytes() const { return bytes_; }
  size_t room() const override;
  void append(std::string_view bytes) override;
  void drop(size_t count);
  // Drops all before an offset, which counts from the first byte that it ever held. Throws "bad_offset".
  void drop_before(uint64_t offset);

 private:
  static inline size_t total_size = 0;
  std::string bytes_;
  uint64_t dropped_ = 0;
};

// Moves a process's stdout or stderr, or what a socket receives, to a sink.
class OutputStream {
 public:
  OutputStream(Fd source, OutputSink& sink, std::function<void()> on_change);

  // The sink may have room again.
  void resume();
  // The process has exited, so the stream ends with what its pipe holds now, even if a child keeps that open.
  void finish();
  // Lets go of the sink.
  void discard();

  bool ended() const { return sink_ == nullptr; }
  // Whether it ended with an error.
  bool broken() const { return broken_; }
  // Whether something may still write. After the end that is read and thrown away, so that it gets no SIGPIPE.
  bool open() const { return static_cast<bool>(source_); }

 private:
  void pull();

  WatchedFd source_;
  OutputSink* sink_;
  std::function<void()> on_change_;
  std::optional<size_t> left_;  // after finish(), the most that the process can have written
  bool broken_ = false;
};

// A process's stdin, or what a socket sends.
class InputStream {
 public:
  enum class Type { kPipe, kTerminal, kSocket };

  InputStream(Fd sink, Type type, std::function<void()> on_change);

  void accept(const Write& write);
  // Returns how many of the bytes fitted. `last` counts only if all did.
  size_t take(std::string_view bytes, bool last);
  void close();

  InputState state() const;
  // Whether it has been given its last bytes, and still holds some.
  bool flushing() const { return ended_ && !buffer_.bytes().empty(); }
  const Fd& sink() const { return sink_.fd(); }

 private:
  void push();

  WatchedFd sink_;
  Type type_;
  std::function<void()> on_change_;
  Buffer buffer_;
  uint64_t received_ = 0;
  bool mid_line_ = false;
  bool ended_ = false;
};

}  // namespace space::guest
