#include "agent/pool/demand.hpp"

#include <algorithm>

namespace space::agent {
namespace {

int64_t second_of(Demand::Time time) { return time.time_since_epoch() / 1s; }

}  // namespace

void Demand::note_claim(Time now) {
  by_second_.erase(by_second_.begin(), by_second_.upper_bound(second_of(now - kMemory)));
  ++by_second_[second_of(now)];
}

int64_t Demand::peak(Time now) const {
  int64_t most = 0;
  int64_t in_burst = 0;
  auto first = by_second_.upper_bound(second_of(now - kMemory));
  for (auto last = first; last != by_second_.end(); ++last) {
    in_burst += last->second;
    for (; first->first <= last->first - kBurst.count(); ++first) in_burst -= first->second;
    most = std::max(most, in_burst);
  }
  return most;
}

int wanted_members(const wire::PoolSpec& pool, int64_t peak, int64_t claimed) {
  const auto wanted = std::clamp<int64_t>(peak, pool.warm, std::max(pool.warm, pool.warm_max));
  return static_cast<int>(std::min(wanted, std::max<int64_t>(pool.max - claimed, 0)));
}

}  // namespace space::agent
