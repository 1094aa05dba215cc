#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/wire/shelves_client.hpp"
#include "planner/state/session.hpp"

// The data keys that lock the values of credentials with a `key`. A node wraps and unwraps them.
namespace space::planner {

// By a credential's address: the key that its values belong under, or nothing for the installation's alone.
using WantedKeys = std::map<std::string, std::optional<wire::KeySpec>>;
// Asked only once a node is needed.
using FindNode = std::function<wire::Endpoint()>;

// Of one fleet, or of all for an empty name. It works on a database that lacks their table.
std::vector<wire::CredentialKey> stored_keys(const Query& query, const std::string& fleet);
void save_key(const Query& query, const wire::CredentialKey& key);

// Locks and unlocks one fleet's values during a transaction of the Store. Calls throw as the node's client does.
class ValueLocks {
 public:
  ValueLocks(const Query& query, std::string fleet, WantedKeys wanted, FindNode node);

  const std::string& fleet() const { return fleet_; }
  // Whether a value of this credential that is under this data key, or under none, can stay so.
  bool is_as_wanted(const std::string& name, const std::string& key_id) const;
  // Nothing if the credential has no key.
  std::optional<wire::LockedValue> lock(const std::string& name, const Secret& value);
  Secret unlock(const std::string& name, const wire::LockedValue& locked);
  // Stores what has changed of a key that is still the same one, such as its cache time. False if nothing has.
  bool update_keys();

 private:
  const wire::KeySpec* wanted_for(const std::string& name) const;
  const wire::ShelvesClient& node();
  const Secret& bytes_of(const wire::CredentialKey& key);
  const wire::CredentialKey& data_key_under(const wire::KeySpec& spec);

  const Query* query_;
  std::string fleet_;
  WantedKeys wanted_;
  FindNode find_node_;
  std::optional<wire::ShelvesClient> node_;
  std::vector<wire::CredentialKey> keys_;
  wire::DataKeys opened_;
};

}  // namespace space::planner
