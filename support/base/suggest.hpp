#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace space {

// Finds what a misspelt word was meant to be, among the candidates that it is shown. Of two as near, the first stays.
class NearestSpelling {
 public:
  explicit NearestSpelling(std::string_view word);

  void consider(std::string_view candidate);
  // Nothing if no candidate was near: a third of the letters may be wrong, missing or swapped, and three at most.
  const std::optional<std::string>& best() const { return best_; }

 private:
  std::string word_;
  size_t distance_to_beat_;
  std::optional<std::string> best_;
};

template <typename Candidates>
std::optional<std::string> nearest_spelling(std::string_view word, const Candidates& candidates) {
  NearestSpelling nearest(word);
  for (const auto& candidate : candidates) nearest.consider(candidate);
  return nearest.best();
}

}  // namespace space
