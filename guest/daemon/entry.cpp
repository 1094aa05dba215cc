#include "guest/daemon/entry.hpp"

namespace space::guest {

void Entry::lease(Duration length, std::function<void()> expire) {
  renew_lease();
  lease_.emplace([this, length, expire = std::move(expire)] {
    const Clock::duration left = length - unnamed_for();
    if (left > 0ms) return lease_->set(left);
    expire();
  });
  lease_->set(length);
}

}  // namespace space::guest
