#pragma once

#include <array>
#include <chrono>
#include <string>

#include "agent/snapshot/snapshots.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// One sandbox's scheduled snapshots. It stores nothing: the next is due one interval after the newest in the store.
// is_due() may come from any thread, and the rest are called in the sandbox's turn.
class Schedule {
 public:
  explicit Schedule(Snapshots& snapshots) : snapshots_(&snapshots) {}

  // Takes the goal's intervals, and removes what its `keep` no longer allows.
  void follow(const Record& sandbox, const wire::Lasting& lasting);
  bool is_due() const;
  // Takes those that are due, unless the sandbox is dead or unchanged. One that fails is logged, and waits an interval.
  void run(const Attempt& attempt);

 private:
  using Clock = std::chrono::system_clock;

  struct Series {
    std::chrono::seconds every{};  // zero for never
    Clock::time_point last;        // when one was taken, or found needless

    // Also after the clock has been set back.
    bool is_due() const { return every > 0s && std::chrono::abs(Clock::now() - last) >= every; }
  };

  std::vector<wire::Snapshot> taken(const std::string& id, wire::SnapshotKind kind) const;
  bool is_needless(const Attempt& attempt, wire::SnapshotKind kind) const;
  void prune(const std::string& id, wire::SnapshotKind kind) const;

  Snapshots* snapshots_;
  size_t keep_ = wire::Lasting().keep;
  Guarded<std::array<Series, 2>> series_;  // by kind
};

}  // namespace space::agent
