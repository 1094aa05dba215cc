#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace space::gateway {

// A queue of bytes in one piece. The memory that it holds is counted in `account`, which outlives it.
class Buffer {
 public:
  explicit Buffer(size_t& account) : account_(&account) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { resize_storage(0); }

  std::string_view view() const { return {storage_ + start_, size()}; }
  size_t size() const { return end_ - start_; }
  bool empty() const { return start_ == end_; }

  void append(std::string_view bytes);
  // Room for at least so many bytes at the end, of which commit() then adds the first `count`.
  std::span<char> room(size_t at_least);
  void commit(size_t count) { end_ += count; }
  // Views stay valid until the next call that is not this one.
  void consume(size_t count) { start_ += count; }
  void clear() { start_ = end_; }
  // Gives back memory that is mostly unused, so that a quiet connection holds next to none.
  void trim() {
    if (size() < capacity_ / 4 || (empty() && capacity_ > 0)) resize_storage(size());
  }

 private:
  void resize_storage(size_t capacity);

  size_t* account_;
  char* storage_ = nullptr;
  size_t capacity_ = 0;
  size_t start_ = 0;
  size_t end_ = 0;
};

}  // namespace space::gateway
