#include "agent/shelf/unlocker.hpp"

#include <algorithm>

#include "agent/node/failure.hpp"
#include "support/base/log.hpp"
#include "support/store/time_limit.hpp"

namespace space::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration kTick = 100ms;
constexpr Duration kLongestRetry = 10s;
constexpr Duration kFirstAnswerLimit = 5s;
constexpr Duration kAnnouncedFor = 1min;

Duration cache_time(const wire::CredentialKey& key) { return key.key.cache_seconds * 1s; }

}  // namespace

Unlocker::Unlocker(ShelfServices& services, CredentialKeys needed, Enforce enforce)
    : services_(&services), enforce_(std::move(enforce)) {
  services.find_credential_keys_with(std::move(needed));
  ticker_ = repeat_every(kTick, [this] { tick(); });
  announce(services.credential_keys());
}

Unlocker::~Unlocker() { stopping_.request_stop(); }

void Unlocker::announce(const std::vector<wire::CredentialKey>& keys) {
  for (const auto entries = entries_.lock(); const wire::CredentialKey& key : keys) {
    Entry& entry = (*entries)[key.id];
    entry.key = key;
    entry.announced_until = Clock::now() + kAnnouncedFor;
  }
  tick();
  const auto is_answered = [this](const wire::CredentialKey& key) { return entries_.lock()->at(key.id).was_asked; };
  for (const Deadline deadline(kFirstAnswerLimit); !std::ranges::all_of(keys, is_answered) && deadline.pause(5ms);) {
  }
  enforce();
}

void Unlocker::tick() {
  const std::vector<wire::CredentialKey> needed = services_->credential_keys();
  {
    const Time now = Clock::now();
    const auto entries = entries_.lock();
    std::erase_if(*entries, [&](const auto& entry) {
      return entry.second.announced_until < now &&
             std::ranges::count(needed, entry.first, &wire::CredentialKey::id) == 0;
    });
    for (const wire::CredentialKey& key : needed) (*entries)[key.id].key = key;
    for (auto& [id, entry] : *entries) {
      if (now + kTick >= entry.allowed_at + cache_time(entry.key)) entry.bytes.reset();
      // The second half is for a cache time that has become shorter since.
      const bool is_due = now >= entry.due || entry.due > now + cache_time(entry.key) / 2;
      if (!is_due || std::exchange(entry.asking, true)) continue;
      askers_.add([this, key = entry.key] { ask(key); });
    }
  }
  enforce();
}

void Unlocker::ask(const wire::CredentialKey& key) {
  const Time asked_at = Clock::now();
  Secret bytes;
  const auto failure = failure_of([&] {
    store::within({kServiceLimit, stopping_.get_token()}, "key_unreachable", key.key.name(), [&](const auto& limited) {
      const keys::Envelope envelope = keys::Envelope::parse(key.envelope);
      bytes =
          services_->key(key.fleet, key.key)->open_afresh(envelope, {key.fleet, kCredentialsPurpose}, limited).bytes;
    });
  });
  const auto entries = entries_.lock();
  const auto found = entries->find(key.id);
  if (found == entries->end() || stopping_.stop_requested()) return;
  Entry& entry = found->second;
  entry.asking = false;
  entry.was_asked = true;
  entry.due = asked_at + (failure ? std::min(cache_time(key) / 4, kLongestRetry) : cache_time(key) / 2);
  if (!failure) {
    entry.bytes = std::move(bytes);
    entry.allowed_at = asked_at;
  } else if (failure->code != "key_unreachable") {
    entry.bytes.reset();
  }
  const std::string code = failure ? failure->code : "";
  if (std::exchange(entry.failure, code) == code || !failure) return;
  log::warning("the credentials of {} under {}: {}", key.fleet, key.key.name(), failure->cause);
}

void Unlocker::enforce() {
  const std::scoped_lock turn(enforcing_);
  wire::DataKeys held;
  for (const auto entries = entries_.lock(); const auto& [id, entry] : *entries) {
    if (entry.bytes) held.emplace(id, *entry.bytes);
  }
  if (held == in_force_) return;
  enforce_(held);
  in_force_ = std::move(held);
}

}  // namespace space::agent
