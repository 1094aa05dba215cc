#include "planner/fleet/storage_changes.hpp"

#include <array>
#include <map>
#include <utility>

#include "providers/key/key.hpp"
#include "providers/store/store.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr size_t kShownOfDigest = 19;

struct Service {
  std::string place;  // as in the operator's permits, so with its server and its AWS profile
  std::string ca;
  int64_t cache_seconds = 0;
};

Service service_of(const std::string& kind, const Json& attributes) {
  if (attributes.is_null()) return {};
  if (kind == providers::kStoreKind) {
    const wire::StoreSpec store = providers::store_of(attributes);
    return {store.permit(), store.s3 ? store.s3->ca : ""};
  }
  const wire::KeySpec key = providers::key_of(attributes);
  return {key.permit(), key.aws_kms ? key.aws_kms->ca : "", key.cache_seconds};
}

std::string ca_text(const std::string& ca) { return ca.empty() ? "" : crypto::digest_of(ca).substr(0, kShownOfDigest); }

std::string address_in(const Json& reference) {
  return reference.is_null() ? "" : providers::Address::from_json(reference).text();
}

}  // namespace

std::vector<StorageChange> storage_changes(const Plan& plan) {
  std::vector<StorageChange> changes;
  std::map<std::array<std::string, 3>, size_t> known;
  for (const Change& change : plan.changes) {
    if (change.desired == nullptr) continue;
    const auto add = [&](const char* attribute, const std::string& before, const std::string& after) {
      if (before == after) return;
      const auto [entry, is_new] = known.try_emplace({attribute, before, after}, changes.size());
      if (is_new) changes.push_back({attribute, before, after});
      changes[entry->second].addresses.push_back(&change.address());
    };
    const Record* record = plan.state->find(change.address());
    const bool stands = record != nullptr && record->existed && record->status != Status::kDeleting;
    static const Json none;
    const Json& old = stands ? record->attributes : none;
    const Json& now = change.desired->attributes;

    if (const std::string& kind = change.address().kind; kind == providers::kStoreKind || kind == providers::kKeyKind) {
      // The agent goes there with its own identity, whether or not anything uses it yet.
      const Service before = service_of(kind, old);
      const Service after = service_of(kind, now);
      add("place", before.place, after.place);
      if (before.place != after.place) continue;
      add("ca", ca_text(before.ca), ca_text(after.ca));
      if (after.cache_seconds > before.cache_seconds) add("cache", old["cache"].as_string(), now["cache"].as_string());
    } else if (stands) {
      // Data that stays on its node goes nowhere new, but with no key of its own nobody can revoke it.
      if (!now["store"].is_null()) add("store", address_in(old["store"]), address_in(now["store"]));
      add("key", address_in(old["key"]), address_in(now["key"]));
    }
  }
  return changes;
}

}  // namespace space::planner
