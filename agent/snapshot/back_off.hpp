#pragma once

#include <algorithm>
#include <cstdint>

namespace space::agent {

// Spaces the tries at bringing a sandbox back: the first comes at once, and the next ones 2, 4, 8 … 300 seconds after
// the one before. Ten minutes without a try forgive all. Times are in seconds since 1970.
class BackOff {
 public:
  // Also after the clock has been set back.
  bool allows(int64_t now) const { return now < last_ || now - last_ >= delay(); }
  bool is_first(int64_t now) const { return streak_ == 0 || now - last_ >= kForgivenAfter; }
  void note_try(int64_t now) {
    streak_ = is_first(now) ? 1 : std::min(streak_ + 1, kLongestStreak);
    last_ = now;
  }

 private:
  static constexpr int64_t kForgivenAfter = 600;
  static constexpr int64_t kLongestDelay = 300;
  static constexpr int kLongestStreak = 16;

  int64_t delay() const { return std::min(int64_t{1} << streak_, kLongestDelay); }

  int64_t last_ = 0;
  int streak_ = 0;
};

}  // namespace space::agent
