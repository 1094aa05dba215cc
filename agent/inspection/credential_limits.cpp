#include "agent/inspection/credential_limits.hpp"

#include <algorithm>
#include <cmath>

#include "support/crypto/hash.hpp"

namespace space::inspection {

std::chrono::seconds CredentialLimits::take(const wire::Grant& grant, Moment now) {
  const policy::Credential& credential = grant.use;
  if (!credential.rate_limit) return {};
  const auto count = static_cast<double>(credential.rate_limit->count);
  const auto period = static_cast<double>(credential.rate_limit->seconds);
  const std::string key = crypto::digest_of(grant.value.secret.reveal()) + credential.name;
  const auto buckets = buckets_.lock();
  if (buckets->size() == kMaxCounts && !buckets->contains(key)) {
    buckets->erase(std::ranges::min_element(*buckets, {}, [](const auto& entry) { return entry.second.at; }));
  }
  Bucket& bucket = (*buckets)[key];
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
