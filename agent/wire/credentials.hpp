#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/shelves.hpp"
#include "support/base/codec.hpp"
#include "support/base/secret.hpp"
#include "support/policy/credential.hpp"

namespace space::wire {

// The node reads it, since it runs on between applies.
struct VaultSource {
  std::string path;
  std::string field;
  int64_t refresh_seconds = 0;
  SPACE_FIELDS(path, field, refresh_seconds)
  bool operator==(const VaultSource&) const = default;
};

// The spec of a goal of the kind "credential".
struct CredentialSpec {
  policy::Credential use;
  std::string placeholder_env;       // the variable that holds the placeholder in each guest that may use it, or empty
  std::optional<VaultSource> vault;  // gives the fleet's value
  std::string key_id;                // of the key that its stored values are under, or empty
  SPACE_FIELDS(use, placeholder_env, vault, key_id)
};

// From the widest to the nearest.
enum class Scope { kInstallation, kFleet, kPool, kSandbox };
constexpr auto enum_names(Scope /*unused*/) { return std::array{"installation", "fleet", "pool", "sandbox"}; }

// A data key of one fleet's credentials, wrapped by a customer's key.
struct CredentialKey {
  std::string id;
  std::string fleet;
  KeySpec key;
  std::string envelope;
  SPACE_FIELDS(id, fleet, key, envelope)
  bool operator==(const CredentialKey&) const = default;
};

// A value that only a CredentialKey opens.
struct LockedValue {
  std::string key_id;
  std::string sealed;
  SPACE_FIELDS(key_id, sealed)
  bool operator==(const LockedValue&) const = default;
};

struct CredentialValue {
  std::string name;  // a credential's address; for the installation's, its name in the operator's file
  Scope scope = Scope::kFleet;
  std::string fleet;
  std::string holder;                // the id of the pool or sandbox, so that a new one at its address inherits nothing
  std::optional<SecretField> value;  // nothing if revoked, which also hides Vault and every wider scope
  std::optional<LockedValue> locked;  // in place of `value`; while it cannot be opened, it counts as revoked
  SPACE_FIELDS(name, scope, fleet, holder, value, locked)
  bool operator==(const CredentialValue&) const = default;
};

// All the values of an installation, which replace those that the node has.
struct CredentialValues {
  int64_t generation = 0;
  std::vector<CredentialValue> values;
  std::string store;       // random, and as lasting as the history that `generation` counts
  bool overwrite = false;  // a person has asked that the node take these, whatever it has
  std::vector<CredentialKey> keys;
  SPACE_FIELDS(generation, values, store, overwrite, keys)
};

// The bytes of CredentialKeys, by id. They are never stored.
using DataKeys = std::map<std::string, Secret>;

LockedValue lock_value(const Secret& value, const std::string& fleet, const std::string& key_id, const Secret& key);
// Nothing for another fleet's, or with another key.
std::optional<Secret> unlock_value(const LockedValue& locked, const std::string& fleet, const Secret& key);
// The same values, with a `value` in each locked one that the keys open.
std::vector<CredentialValue> unlocked(std::vector<CredentialValue> values, const DataKeys& keys);

// Throws if a node that has `held` would lose, by taking `offered`, what their sender never knew: "later_values" if
// they are from one store, else "other_values".
void check_succession(const CredentialValues& held, const CredentialValues& offered);

// A shorter one occurs in responses by chance, and masking it there would both damage them and give it away.
constexpr size_t kShortestSecret = 8;

// The value in the bytes of a file, a variable or a field: without a byte order mark and final line breaks.
// Throws "bad_secret", which quotes none of it, for one that no header can hold or that is too short to mask.
Secret secret_from(std::string_view bytes, size_t shortest = kShortestSecret);

// Returns a path in Vault as it is. Throws "bad_vault_path" for one that could name another, such as by "..".
std::string checked_vault_path(std::string_view path);

}  // namespace space::wire
