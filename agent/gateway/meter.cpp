#include "agent/gateway/meter.hpp"

#include <algorithm>

namespace space::gateway {
namespace {

// A socket reserves at most this part of a period's bytes, so that the others' turns come soon.
constexpr int64_t kTurnsInPeriod = 50;

}  // namespace

void Meter::set(int64_t count, std::chrono::seconds period) {
  count = std::max<int64_t>(count, 1);
  if (count == count_ && period == period_) return;
  count_ = count;
  period_ = period;
  spent_until_ = Time() - period_;
}

Time::duration Meter::cost_of(size_t units) const {
  const double share = static_cast<double>(units) / static_cast<double>(count_);
  return std::chrono::duration_cast<Time::duration>(period_ * share);
}

bool Meter::take(Time now) {
  if (reserve(1, now) <= now) return true;
  give_back(1);
  return false;
}

Time Meter::reserve(size_t units, Time now) {
  spent_until_ = std::max(spent_until_, now - period_) + cost_of(units);
  return spent_until_;
}

std::chrono::seconds Meter::wait_for_one(Time now) const {
  return std::chrono::ceil<std::chrono::seconds>(std::max(spent_until_ + cost_of(1), now) - now);
}

size_t Throttle::allow(size_t wanted, Job& job) {
  if (meter_ == nullptr) return wanted;
  if (reserved_ == 0) {
    reserved_ = std::min<size_t>(wanted, 1 + (meter_->count() / kTurnsInPeriod));
    from_ = meter_->reserve(reserved_, job.now());
  }
  return job.reached(from_) ? std::min(wanted, reserved_) : 0;
}

void Throttle::used(size_t count) {
  if (reserved_ > count) meter_->give_back(reserved_ - count);
  reserved_ = 0;
}

}  // namespace space::gateway
