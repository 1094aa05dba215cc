#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "guest/daemon/loop.hpp"
#include "guest/protocol/commands.hpp"

namespace space::guest {

// The latest output of a command, stdout and stderr in one row. It drops its oldest bytes to take new ones, except
// those that a reader holds. All windows share one allowance of memory.
class Window {
 public:
  // `on_let_go` is called when a reader's hold has run out.
  explicit Window(std::function<void()> on_let_go);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  uint64_t start() const { return parts_.empty() ? end_ : parts_.front().offset; }
  uint64_t end() const { return end_; }
  // It is 0 only while a reader has bytes to read.
  size_t room() const;
  void append(uint8_t stream, std::string_view bytes);
  // Fills in what was missed and the pieces, and returns the offset after them. Encoded, they take `limit` bytes and
  // little more.
  uint64_t read(uint64_t offset, size_t limit, Page& page) const;

  // Keeps the bytes from `offset` on for a time, in place of the reader's last hold. Throws "busy".
  void hold(const std::string& reader, uint64_t offset, Duration length);
  void let_go(const std::string& reader);
  bool is_held_by(const std::string& reader) const { return readers_.contains(reader); }
  bool is_held() const { return !readers_.empty(); }

 private:
  struct Part {
    uint64_t offset;
    uint8_t stream;
    std::string bytes;
  };
  struct Reader {
    explicit Reader(std::function<void()> on_expiry) : expiry(std::move(on_expiry)) {}
    std::multiset<uint64_t>::iterator held;
    Timer expiry;
  };

  static void trim_all();
  bool front_is_held() const;
  // Drops the oldest parts, as long as `cost` remains.
  void trim(size_t cost);
  bool can_trim(size_t cost) const;

  static inline std::set<Window*> all;
  static inline size_t total_cost = 0;

  std::function<void()> on_let_go_;
  std::deque<Part> parts_;
  uint64_t end_ = 0;
  size_t cost_ = 0;  // its bytes, and something for each part
  std::map<std::string, Reader> readers_;
  std::multiset<uint64_t> held_;
};

}  // namespace space::guest
