#include "agent/inspection/credential_limits.hpp"

#include <algorithm>
#include <cmath>

namespace space::inspection {

std::chrono::seconds CredentialLimits::take(const policy::Credential& credential, Moment now) {
  if (!credential.rate_limit) return {};
  const auto count = static_cast<double>(credential.rate_limit->count);
  const auto period = static_cast<double>(credential.rate_limit->seconds);
  const auto buckets = buckets_.lock();
  Bucket& bucket = (*buckets)[credential.name];
  if (now > bucket.at) {
    bucket.used -= std::chrono::duration<double>(now - bucket.at).count() * count / period;
    bucket.at = now;
  }
  bucket.used = std::clamp(bucket.used, 0.0, count);
  const double excess = bucket.used + 1 - count;
  if (excess > 0) return std::chrono::seconds(static_cast<int64_t>(std::ceil(excess * period / count)));
  bucket.used += 1;
  return {};
}

}  // namespace space::inspection
