#include "guest/daemon/window.hpp"

#include <algorithm>

#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr size_t kLargestPart = 8 << 10;
constexpr size_t kPartCost = 64;
// What a window keeps, and lets a process write ahead of its reader, when the allowance is spent.
constexpr size_t kSmallestWindow = 8 << 10;
// How far a process may get ahead of its slowest reader. The rest of the window is for one that has to go back.
constexpr size_t kLead = kWindowSize / 2;
// More than a piece takes in a page beyond its bytes.
constexpr size_t kPieceCost = 32;
static_assert(kChunkSize / kPieceCost < kMaxListedStructs);

}  // namespace

Window::Window(std::function<void()> on_let_go) : on_let_go_(std::move(on_let_go)) { all.insert(this); }

Window::~Window() {
  all.erase(this);
  total_cost -= cost_;
}

size_t Window::room() const {
  const bool spent = total_cost > kAllWindowsSize;
  if (front_is_held() && cost_ >= (spent ? kSmallestWindow : kWindowSize)) return 0;
  const size_t lead = spent ? kSmallestWindow : kLead;
  const uint64_t unread = held_.empty() ? 0 : end_ - std::max(*held_.begin(), start());
  return lead - std::min<uint64_t>(lead, unread);
}

void Window::append(uint8_t stream, std::string_view bytes) {
  const size_t before = cost_;
  while (!bytes.empty()) {
    if (parts_.empty() || parts_.back().stream != stream || parts_.back().bytes.size() == kLargestPart) {
      if (!parts_.empty()) parts_.back().bytes.shrink_to_fit();
      parts_.push_back({end_, stream, {}});
      cost_ += kPartCost;
    }
    const std::string_view fitting = bytes.substr(0, kLargestPart - parts_.back().bytes.size());
    parts_.back().bytes += fitting;
    end_ += fitting.size();
    cost_ += fitting.size();
    bytes.remove_prefix(fitting.size());
  }
  total_cost += cost_ - before;
  // With something for the cost of the parts, so that it keeps a whole kWindowSize of plain output.
  trim(kWindowSize + kLargestPart * 2);
  trim_all();
}

uint64_t Window::read(uint64_t offset, size_t limit, Page& page) const {
  page.missed = start() - std::min(start(), offset);
  offset += page.missed;
  if (offset == end_) return offset;
  size_t overhead = 0;
  auto part = std::prev(std::ranges::upper_bound(parts_, offset, {}, &Part::offset));
  for (size_t taken = 0; part != parts_.end() && taken + overhead < limit; ++part) {
    const std::string_view bytes =
        std::string_view(part->bytes).substr(offset - part->offset, limit - taken - overhead);
    if (page.pieces.empty() || page.pieces.back().stream != part->stream) {
      overhead += page.pieces.empty() ? 0 : kPieceCost;
      page.pieces.push_back({.stream = part->stream});
    }
    page.pieces.back().bytes += bytes;
    taken += bytes.size();
    offset += bytes.size();
  }
  return offset;
}

void Window::hold(const std::string& reader, uint64_t offset, Duration length) {
  auto found = readers_.find(reader);
  if (found != readers_.end()) {
    held_.erase(found->second.held);
  } else if (readers_.size() < kMaxReaders) {
    const auto on_expiry = [this, reader] {
      let_go(reader);
      on_let_go_();
    };
    found = readers_.try_emplace(reader, on_expiry).first;
  } else {
    throw Error("busy", "the command already has " + std::to_string(kMaxReaders) + " readers");
  }
  found->second.held = held_.insert(offset);
  found->second.expiry.set(length);
}

void Window::let_go(const std::string& reader) {
  if (const auto gone = readers_.extract(reader)) held_.erase(gone.mapped().held);
}

void Window::trim_all() {
  constexpr size_t kStep = 64 << 10;
  while (total_cost > kAllWindowsSize) {
    Window* largest = nullptr;
    for (Window* window : all) {
      if ((largest == nullptr || window->cost_ > largest->cost_) && window->can_trim(kSmallestWindow)) largest = window;
    }
    if (largest == nullptr) return;
    largest->trim(std::max(largest->cost_, kSmallestWindow + kStep) - kStep);
  }
}

bool Window::front_is_held() const {
  return !parts_.empty() && !held_.empty() && *held_.begin() < parts_.front().offset + parts_.front().bytes.size();
}

void Window::trim(size_t cost) {
  while (can_trim(cost)) {
    const size_t freed = parts_.front().bytes.size() + kPartCost;
    cost_ -= freed;
    total_cost -= freed;
    parts_.pop_front();
  }
}

bool Window::can_trim(size_t cost) const {
  return !parts_.empty() && cost_ >= cost + parts_.front().bytes.size() + kPartCost && !front_is_held();
}

}  // namespace space::guest
