#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "agent/journal/ring.hpp"

namespace space::journal {

// Appends to a journal, for parties that must not crowd each other out. Each may hold only a fraction of the room
// that is still free, so whatever some of them write, room is left for the next. One thread.
class Writer {
 public:
  explicit Writer(Ring ring);

  // False if `party` would then hold more than one part in `parts` of the free room, or if the disk is full.
  bool append(const std::string& party, int parts, std::string_view line);
  // Gives the parties back what has been committed since the last call.
  void reclaim();

 private:
  struct Run {
    int64_t end = 0;  // of its last line
    int64_t bytes = 0;
  };
  struct Holding {
    int64_t bytes = 0;
    std::deque<Run> runs;
  };

  void charge(Holding& holding, int64_t bytes) const;
  bool put(std::string_view bytes);

  Ring ring_;
  int64_t cleared_;
  int64_t end_;
  bool torn_;  // whether the last line lacks its break
  std::map<std::string, Holding> holdings_;
};

}  // namespace space::journal
