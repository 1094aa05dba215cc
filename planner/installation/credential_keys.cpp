#include "planner/installation/credential_keys.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/state/migrations.hpp"
#include "support/base/error.hpp"
#include "support/keys/customer_key.hpp"

namespace space::planner {
namespace {

constexpr size_t kFirstVersionWithKeys = 5;

}  // namespace

std::vector<wire::CredentialKey> stored_keys(const Query& query, const std::string& fleet) {
  std::vector<wire::CredentialKey> keys;
  if (tables_version(query) < kFirstVersionWithKeys) return keys;
  for (const Row& row : query("SELECT id, fleet, customer_key, envelope FROM space.credential_keys WHERE $1::text IN "
                              "('', fleet) ORDER BY id",
                              {fleet})) {
    keys.push_back({row[0], row[1], from_json<wire::KeySpec>(Json::parse(row[2])), row[3]});
  }
  return keys;
}

void save_key(const Query& query, const wire::CredentialKey& key) {
  query(R"(
    INSERT INTO space.credential_keys (id, fleet, customer_key, envelope) VALUES ($1, $2, $3::json, $4)
    ON CONFLICT (id) DO UPDATE SET customer_key = excluded.customer_key, envelope = excluded.envelope)",
        {key.id, key.fleet, to_json(key.key).dump(), key.envelope});
}

ValueLocks::ValueLocks(const Query& query, std::string fleet, WantedKeys wanted, FindNode node)
    : query_(&query),
      fleet_(std::move(fleet)),
      wanted_(std::move(wanted)),
      find_node_(std::move(node)),
      keys_(stored_keys(query, fleet_)) {}

bool ValueLocks::is_as_wanted(const std::string& name, const std::string& key_id) const {
  if (!wanted_.contains(name)) return true;
  const wire::KeySpec* wanted = wanted_for(name);
  if (wanted == nullptr) return key_id.empty();
  const auto key = std::ranges::find(keys_, key_id, &wire::CredentialKey::id);
  return key != keys_.end() && key->key.name() == wanted->name();
}

std::optional<wire::LockedValue> ValueLocks::lock(const std::string& name, const Secret& value) {
  const wire::KeySpec* wanted = wanted_for(name);
  if (wanted == nullptr) return std::nullopt;
  try {
    const wire::CredentialKey& key = data_key_under(*wanted);
    return wire::lock_value(value, fleet_, key.id, bytes_of(key));
  } catch (Error& error) {
    error.add_context("encrypting a value of " + name);
    throw;
  }
}

Secret ValueLocks::unlock(const std::string& name, const wire::LockedValue& locked) {
  const auto key = std::ranges::find(keys_, locked.key_id, &wire::CredentialKey::id);
  std::string code = "key_missing";
  std::string cause = "its data key is missing, or is another";
  std::vector<wire::CredentialKey> ways;
  if (key != keys_.end()) ways.push_back(*key);
  // The new key may be the old one in another place, as when its file has moved.
  if (const wire::KeySpec* wanted = wanted_for(name); wanted != nullptr && !ways.empty()) {
    ways.push_back({key->id, fleet_, *wanted, key->envelope});
  }
  for (const wire::CredentialKey& way : ways) {
    try {
      if (auto value = wire::unlock_value(locked, fleet_, bytes_of(way))) return std::move(*value);
    } catch (const Error& error) {
      if (&way != &ways.front()) continue;
      code = error.code();
      cause = error.cause();
    }
  }
  throw Error(
      code, fmt::format("a value of {} cannot leave the key that it is under: {}", name, cause),
      fmt::format("nothing was changed: bring that key back, or drop the value with `space credential unset {}`",
                  name));
}

bool ValueLocks::update_keys() {
  bool has_changed = false;
  for (wire::CredentialKey& key : keys_) {
    // Of two resources that name one key, the stricter counts.
    const wire::KeySpec* strictest = nullptr;
    for (const auto& [name, spec] : wanted_) {
      if (!spec || spec->name() != key.key.name()) continue;
      if (strictest == nullptr || spec->cache_seconds < strictest->cache_seconds) strictest = &*spec;
    }
    if (strictest == nullptr || *strictest == key.key) continue;
    key.key = *strictest;
    // Or a slip in the manifest would take the values from running sandboxes.
    bytes_of(key);
    save_key(*query_, key);
    has_changed = true;
  }
  return has_changed;
}

const wire::KeySpec* ValueLocks::wanted_for(const std::string& name) const {
  const auto found = wanted_.find(name);
  return found != wanted_.end() && found->second ? &*found->second : nullptr;
}

const wire::ShelvesClient& ValueLocks::node() { return node_ ? *node_ : node_.emplace(find_node_()); }

const Secret& ValueLocks::bytes_of(const wire::CredentialKey& key) {
  if (!opened_.contains(key.id)) opened_.emplace(key.id, node().unwrap(key));
  return opened_.at(key.id);
}

const wire::CredentialKey& ValueLocks::data_key_under(const wire::KeySpec& spec) {
  for (const wire::CredentialKey& key : keys_) {
    if (key.key.name() == spec.name() && opened_.contains(key.id)) return key;
  }
  for (const wire::CredentialKey& key : keys_) {
    if (key.key.name() != spec.name()) continue;
    try {
      bytes_of({key.id, fleet_, spec, key.envelope});
      return key;
    } catch (const Error& error) {
      // It stays, with its values. If the customer's key is revoked as a whole, that refuses a new one too.
      if (error.code() != "key_refused") throw;
    }
  }
  const keys::DataKey fresh = keys::new_data_key();
  wire::CredentialKey key{fresh.id, fleet_, spec};
  key.envelope = node().wrap(key, fresh.bytes);
  save_key(*query_, key);
  opened_.emplace(key.id, fresh.bytes);
  return keys_.emplace_back(std::move(key));
}

}  // namespace space::planner
