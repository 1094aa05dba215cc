#include "support/keys/stored_keyring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::keys {
namespace {

constexpr std::string_view kFolder = "keys/";
constexpr std::string_view kEnding = ".json";
constexpr size_t kLargestEnvelope = 64 << 10;
constexpr size_t kLongestId = 64;

bool is_id(std::string_view id) {
  return !id.empty() && id.size() <= kLongestId &&
         id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string_view::npos;
}

std::string object_of(const std::string& id) { return fmt::format("{}{}{}", kFolder, id, kEnding); }

}  // namespace

StoredKeyring::StoredKeyring(std::shared_ptr<store::ObjectStore> objects, std::string fleet,
                             std::shared_ptr<CustomerKey> own, OtherKeys others)
    : objects_(std::move(objects)),
      owner_{std::move(fleet), "archives"},
      own_(std::move(own)),
      others_(std::move(others)) {}

DataKey StoredKeyring::current(std::stop_token stop) {
  if (auto key = oldest_own(&CustomerKey::open, stop)) return std::move(*key);
  std::unique_lock turn(making_, std::defer_lock);
  while (!turn.try_lock_for(50ms)) {
    if (stop.stop_requested()) throw Error("cancelled", "the wait for a data key was cancelled");
  }
  if (auto key = oldest_own(&CustomerKey::open, stop)) return std::move(*key);
  DataKey key = new_data_key();
  objects_->put(object_of(key.id), own_->wrap(key, owner_, 0, stop).text(), stop);
  return key;
}

DataKey StoredKeyring::find(const std::string& id, std::stop_token stop) {
  const std::optional<Envelope> envelope = is_id(id) ? read(id, stop) : std::nullopt;
  if (envelope) return open(*envelope, &CustomerKey::open, stop);
  throw Error("key_missing", fmt::format("the store lacks the data key {}", printable(object_of(id))),
              "restore that object from a copy");
}

std::vector<Envelope> StoredKeyring::envelopes(const std::stop_token& stop, std::vector<std::string>* damaged) const {
  std::vector<std::string> ids;
  const auto add = [&](const store::ObjectInfo& object) {
    const std::string id = object.name.substr(kFolder.size(), object.name.find('.') - kFolder.size());
    if (is_id(id) && object.name == object_of(id)) ids.push_back(id);
  };
  objects_->list(std::string(kFolder), add, stop);
  std::vector<Envelope> all;
  for (const std::string& id : ids) {
    try {
      if (auto envelope = read(id, stop)) all.push_back(std::move(*envelope));
    } catch (const Error& error) {
      if (error.code() != "key_damaged") throw;
      if (damaged != nullptr) damaged->push_back(object_of(id));
    }
  }
  std::ranges::sort(all, {}, [](const Envelope& envelope) { return std::tie(envelope.created_at, envelope.id); });
  return all;
}

DataKey StoredKeyring::open_afresh(const Envelope& envelope, const std::stop_token& stop) const {
  return open(envelope, &CustomerKey::open_afresh, stop);
}

Envelope StoredKeyring::rewrap(const Envelope& envelope, const std::stop_token& stop) const {
  Envelope fresh = own_->wrap(open_afresh(envelope, stop), owner_, envelope.created_at, stop);
  objects_->put(object_of(fresh.id), fresh.text(), stop);
  return fresh;
}

void StoredKeyring::check(const std::stop_token& stop) const { oldest_own(&CustomerKey::open_afresh, stop); }

std::optional<Envelope> StoredKeyring::read(const std::string& id, const std::stop_token& stop) const {
  const auto text = objects_->get(object_of(id), store::Range{0, kLargestEnvelope}, stop);
  if (!text) return std::nullopt;
  try {
    Envelope envelope = Envelope::parse(*text);
    if (envelope.id != id) throw Error("key_damaged", "it holds another data key", "restore it from a copy");
    return envelope;
  } catch (Error& error) {
    error.add_context(object_of(id));
    throw;
  }
}

std::optional<DataKey> StoredKeyring::oldest_own(Opening opening, const std::stop_token& stop) const {
  std::optional<Error> refusal;
  for (const Envelope& envelope : envelopes(stop)) {
    if (envelope.key != own_->name()) continue;
    try {
      return std::invoke(opening, *own_, envelope, owner_, stop);
    } catch (const Error& error) {
      if (error.code() != "key_refused") throw;
      refusal = error;
    }
  }
  // The wrong key may stand in the right one's place, and what went under it would be lost once that is mended.
  if (!refusal || !holds_data(stop)) return std::nullopt;
  throw Error("key_refused", refusal->cause(),
              "nothing is lost: bring the key back; if it is gone for good, name another in the manifest");
}

DataKey StoredKeyring::open(const Envelope& envelope, Opening opening, const std::stop_token& stop) const {
  std::vector<std::shared_ptr<CustomerKey>> keys;
  if (envelope.key != own_->name() && others_) keys = others_(envelope.key);
  const bool is_known = !keys.empty() || envelope.key == own_->name();
  // Ours may be the same key under another name, as when its file has moved.
  if (envelope.service == own_->service()) keys.push_back(own_);
  std::exception_ptr first;
  for (const auto& key : keys) {
    try {
      return std::invoke(opening, *key, envelope, owner_, stop);
    } catch (const Error& error) {
      if (error.code() == "cancelled") throw;
      if (!first) first = std::current_exception();
    }
  }
  if (is_known && first) std::rethrow_exception(first);
  throw Error("key_refused",
              fmt::format("the data key {} is wrapped by {}, which this node does not have", envelope.id, envelope.key),
              "nothing is lost: declare that key in the fleet's `keys`, or use the node that has it");
}

bool StoredKeyring::holds_data(const std::stop_token& stop) const {
  bool found = false;
  std::stop_source enough;
  const std::stop_callback pass_on(stop, [&] { enough.request_stop(); });
  const auto look = [&](const store::ObjectInfo& object) {
    found = found || (!object.name.starts_with(kFolder) && !object.name.starts_with(kProbes));
    if (found) enough.request_stop();
  };
  try {
    objects_->list("", look, enough.get_token());
  } catch (const Error&) {
    if (!found) throw;
  }
  return found;
}

}  // namespace space::keys
