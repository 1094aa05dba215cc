#include "agent/gateway/buffer.hpp"

#include <algorithm>
#include <cstring>

namespace space::gateway {
namespace {

// Small queues grow in long steps, since each step copies them.
constexpr size_t kQuickGrowth = 96 * 1024;

}  // namespace

void Buffer::append(std::string_view bytes) {
  if (bytes.empty()) return;
  std::memcpy(room(bytes.size()).data(), bytes.data(), bytes.size());
  commit(bytes.size());
}

std::span<char> Buffer::room(size_t at_least) {
  if (empty()) start_ = end_ = 0;
  if (capacity_ - end_ < at_least) {
    // Moving the bytes down must win room in proportion, or a long queue would be moved for each small addition.
    if (size() + at_least <= capacity_ && start_ >= size() / 2) {
      std::memmove(storage_, storage_ + start_, size());
      end_ = size();
      start_ = 0;
    } else {
      resize_storage(size() + std::max({at_least, size() / 2, std::min(2 * size(), kQuickGrowth)}));
    }
  }
  return {storage_ + end_, capacity_ - end_};
}

void Buffer::resize_storage(size_t capacity) {
  char* storage = capacity > 0 ? new char[capacity] : nullptr;
  const size_t kept = std::min(size(), capacity);
  if (kept > 0) std::memcpy(storage, storage_ + start_, kept);
  delete[] storage_;
  *account_ = *account_ - capacity_ + capacity;
  storage_ = storage;
  capacity_ = capacity;
  start_ = 0;
  end_ = kept;
}

}  // namespace space::gateway
