#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/keys/customer_key.hpp"
#include "support/keys/keyring.hpp"
#include "support/store/object_store.hpp"

namespace space::keys {

// Objects that only prove that a store works. A shelf's users leave these names alone.
constexpr std::string_view kProbes = "probes/";

// The other customer's keys that have a name. An envelope is never trusted to say where a key is, or how to reach it.
using OtherKeys = std::function<std::vector<std::shared_ptr<CustomerKey>>(const std::string& name)>;

// Keeps each data key in an object of its own, keys/ID.json. Such an object is never removed, and is only replaced by
// one that has been seen to hold the same key. Each call reads the store, and throws what that throws.
class StoredKeyring final : public Keyring {
 public:
  StoredKeyring(std::shared_ptr<store::ObjectStore> objects, std::string fleet, std::shared_ptr<CustomerKey> own,
                OtherKeys others = {});

  DataKey current(std::stop_token stop) override;
  DataKey find(const std::string& id, std::stop_token stop) override;

  // All that the store holds, oldest first. The names of objects that are no envelopes are added to `damaged`.
  std::vector<Envelope> envelopes(const std::stop_token& stop, std::vector<std::string>* damaged = nullptr) const;
  // Asks the service, whatever is cached.
  DataKey open_afresh(const Envelope& envelope, const std::stop_token& stop) const;
  // Puts a data key under the newest version of our own key.
  Envelope rewrap(const Envelope& envelope, const std::stop_token& stop) const;
  // Throws what current() would, but makes nothing.
  void check(const std::stop_token& stop) const;

 private:
  using Opening = DataKey (CustomerKey::*)(const Envelope&, const Owner&, const std::stop_token&);

  std::optional<Envelope> read(const std::string& id, const std::stop_token& stop) const;
  std::optional<DataKey> oldest_own(Opening opening, const std::stop_token& stop) const;
  DataKey open(const Envelope& envelope, Opening opening, const std::stop_token& stop) const;
  bool holds_data(const std::stop_token& stop) const;

  std::shared_ptr<store::ObjectStore> objects_;
  Owner owner_;
  std::shared_ptr<CustomerKey> own_;
  OtherKeys others_;
  std::timed_mutex making_;  // so that first uploads at the same moment share one data key; it guards no data
};

}  // namespace space::keys
