#include "support/keys/customer_key.hpp"

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::keys {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kKeySize = 32;

Context context_of(const std::string& id, const Owner& owner) {
  return {{"space:fleet", owner.fleet}, {"space:purpose", owner.purpose}, {"space:data-key", id}};
}

// It is wrapped after the key's bytes, since not every service binds a text to its context.
std::string mark_of(const std::string& id, const Owner& owner) {
  return crypto::digest_of(to_json(context_of(id, owner)).dump());
}

std::string cache_entry(const Envelope& envelope, const Owner& owner) {
  return mark_of(envelope.id, owner) + envelope.wrapped;
}

}  // namespace

DataKey new_data_key() { return {to_hex(random_bytes(8)), Secret(random_bytes(kKeySize))}; }

CustomerKey::CustomerKey(std::string name, std::unique_ptr<Wrapper> wrapper, Duration cache_time)
    : name_(std::move(name)), wrapper_(std::move(wrapper)), cache_time_(cache_time) {}

Envelope CustomerKey::wrap(const DataKey& key, const Owner& owner, int64_t created_at, const std::stop_token& stop) {
  const int64_t now = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  Envelope envelope{.id = key.id,
                    .created_at = created_at == 0 ? now : created_at,
                    .wrapped_at = now,
                    .service = std::string(service()),
                    .key = name_};
  const Secret plain(key.bytes.reveal() + mark_of(key.id, owner));
  try {
    envelope.wrapped = wrapper_->wrap(plain, context_of(key.id, owner), stop);
  } catch (const Error& error) {
    heed(error);
    throw;
  }
  envelope.version = wrapper_->version_of(envelope.wrapped);
  if (unwrap(envelope, owner, stop) != key.bytes) throw Error("key_refused", name_ + " does not undo what it wraps");
  return envelope;
}

DataKey CustomerKey::open(const Envelope& envelope, const Owner& owner, const std::stop_token& stop) {
  {
    const auto memory = memory_.lock();
    const auto found = memory->opened.find(cache_entry(envelope, owner));
    if (found != memory->opened.end() && Clock::now() < found->second.expires)
      return {envelope.id, found->second.bytes};
  }
  return open_afresh(envelope, owner, stop);
}

DataKey CustomerKey::open_afresh(const Envelope& envelope, const Owner& owner, const std::stop_token& stop) {
  // Counted from before the question, so that a slow answer does not stretch it.
  const Clock::time_point expires = Clock::now() + cache_time_;
  const uint64_t refusals = memory_.lock()->refusals;
  const Secret bytes = unwrap(envelope, owner, stop);
  // A refusal that came meanwhile may be the later word.
  if (const auto memory = memory_.lock(); memory->refusals == refusals) {
    memory->opened[cache_entry(envelope, owner)] = {bytes, expires};
  }
  return {envelope.id, bytes};
}

void CustomerKey::forget_expired() {
  std::erase_if(memory_.lock()->opened,
                [now = Clock::now()](const auto& entry) { return entry.second.expires <= now; });
}

void CustomerKey::heed(const Error& error) {
  if (error.code() != "key_refused") return;
  const auto memory = memory_.lock();
  memory->opened.clear();
  ++memory->refusals;
}

Secret CustomerKey::unwrap(const Envelope& envelope, const Owner& owner, const std::stop_token& stop) {
  try {
    const Secret plain = wrapper_->unwrap(envelope.wrapped, context_of(envelope.id, owner), stop);
    if (plain.reveal().size() < kKeySize || plain.reveal().substr(kKeySize) != mark_of(envelope.id, owner)) {
      throw Error("key_refused", "the data key was altered, or is another fleet's");
    }
    return Secret(plain.reveal().substr(0, kKeySize));
  } catch (const Error& error) {
    heed(error);
    throw;
  }
}

}  // namespace space::keys
