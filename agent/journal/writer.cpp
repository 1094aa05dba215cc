#include "agent/journal/writer.hpp"

#include <algorithm>
#include <utility>

#include "agent/journal/journal.hpp"

namespace space::journal {
namespace {

// A party's lines in one stretch of the ring are counted together, which bounds the memory that it takes.
constexpr int64_t kStretches = 256;

}  // namespace

Writer::Writer(Ring ring) : ring_(std::move(ring)) {
  const Head head = ring_.head();
  cleared_ = head.cleared;
  end_ = find_end(ring_, head.start);
  torn_ = end_ > head.start && ring_.read(end_ - 1, 1) != "\n";
}

bool Writer::append(const std::string& party, int parts, std::string_view line) {
  const int64_t size = std::ssize(line);
  // The last block stays empty: the agent clears whole blocks, and a zero marks the end.
  const int64_t free = cleared_ + ring_.capacity() - kBlockBytes - end_ - size - 1;
  Holding& holding = holdings_[party];
  if (size > kMaxLine || holding.bytes + size > free / parts) return false;
  if (torn_ && !put("\n")) return false;
  if (!put(line)) return false;
  charge(holding, size);
  return true;
}

bool Writer::put(std::string_view bytes) {
  const int64_t written = ring_.write(end_, bytes);
  end_ += written;
  if (written > 0) torn_ = bytes[written - 1] != '\n';
  return written == std::ssize(bytes);
}

void Writer::charge(Holding& holding, int64_t bytes) const {
  const int64_t stretch = std::max<int64_t>(ring_.capacity() / kStretches, 1);
  if (holding.runs.empty() || holding.runs.back().end / stretch != end_ / stretch) holding.runs.emplace_back();
  holding.runs.back().end = end_;
  holding.runs.back().bytes += bytes;
  holding.bytes += bytes;
}

void Writer::reclaim() {
  const int64_t cleared = ring_.head().cleared;
  if (std::exchange(cleared_, cleared) == cleared) return;
  for (auto& [party, holding] : holdings_) {
    for (; !holding.runs.empty() && holding.runs.front().end <= cleared; holding.runs.pop_front()) {
      holding.bytes -= holding.runs.front().bytes;
    }
  }
  std::erase_if(holdings_, [](const auto& held) { return held.second.runs.empty(); });
}

}  // namespace space::journal
