#include "support/base/suggest.hpp"

#include <algorithm>

#include "support/base/text.hpp"

namespace space {
namespace {

constexpr size_t kMostEdits = 3;

// Whether `edits` insertions, deletions, changes or swaps of neighbours turn one word into the other.
bool within(std::string_view a, std::string_view b, size_t edits) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > edits) return false;
  if (a.empty() || b.empty()) return true;
  if (edits-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within(a.substr(1), b.substr(1), edits) || within(a.substr(1), b, edits) || within(a, b.substr(1), edits) ||
         (swapped && within(a.substr(2), b.substr(2), edits));
}

}  // namespace

NearestSpelling::NearestSpelling(std::string_view word)
    : word_(to_lower(word)), distance_to_beat_(std::clamp<size_t>(word.size() / 3, 1, kMostEdits) + 1) {}

void NearestSpelling::consider(std::string_view candidate) {
  const std::string lowered = to_lower(candidate);
  while (distance_to_beat_ > 0 && within(word_, lowered, distance_to_beat_ - 1)) {
    --distance_to_beat_;
    best_ = candidate;
  }
}

}  // namespace space
