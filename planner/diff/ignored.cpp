#include "planner/diff/ignored.hpp"

#include <algorithm>

#include "planner/diff/references.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;

constexpr std::string_view kHash = "hash";
constexpr std::string_view kHashSuffix = "_hash";

void copy_member(const Json& from, std::string_view key, Json& to) {
  if (const Json* value = from.find(key)) {
    to.set(key, *value);
  } else if (to.find(key) != nullptr) {
    to.erase(key);
  }
}

// A path is "attribute" or "attribute.key".
void copy_path(const Json& recorded, std::string_view path, Json& attributes) {
  const size_t dot = path.find('.');
  if (dot == std::string_view::npos) {
    copy_member(recorded, path, attributes);
    copy_member(recorded, std::string(path).append(kHashSuffix), attributes);
    return;
  }
  const std::string_view name = path.substr(0, dot);
  Json map = attributes[name];
  copy_member(recorded[name], path.substr(dot + 1), map);
  // The canonical form has no empty map.
  if (map.members().empty() && recorded[name].members().empty()) {
    copy_member(recorded, name, attributes);
  } else if (map.members().empty()) {
    attributes.erase(name);
  } else {
    attributes.set(name, std::move(map));
  }
}

class Ignoring {
 public:
  Ignoring(std::vector<Resource>& desired, const FleetState& state, const Observed& observed,
           const providers::Registry& kinds)
      : desired_(&desired), state_(&state), observed_(&observed), kinds_(&kinds) {}

  // What it uses may have kept its old hash.
  void follow_hashes(Resource& resource) const {
    if (rehashed_.empty()) return;
    const Json::Members members = resource.attributes.members();
    for (const auto& [name, value] : members) {
      const auto found = value.is_string() ? rehashed_.find(value.as_string()) : rehashed_.end();
      const std::string hash = name + std::string(kHashSuffix);
      if (found != rehashed_.end() && resource.attributes.find(hash) != nullptr) {
        resource.attributes.set(hash, found->second);
      }
    }
  }

  void ignore_in(Resource& resource) {
    const Record* record = state_->find(resource.address);
    if (record == nullptr || !record->existed || !is_usable(*record)) return;
    const providers::Provider& provider = kinds_->at(resource.address.kind);
    Json attributes = resource.attributes;
    for (const std::string& path : resource.lifecycle.ignore_changes) copy_path(record->attributes, path, attributes);
    copy_member(record->attributes, kHash, attributes);
    if (forces_replacement(provider, record->attributes, attributes)) return;

    const std::vector<Address> references = references_of(provider, resource.address, attributes);
    if (!std::ranges::all_of(references, [&](const Address& used) { return will_be_there(used); })) return;
    if (attributes != resource.attributes) adopt(resource, std::move(attributes), references);
    pin_old_builds(resource, *record);
  }

  Pins pins() && { return std::move(pins_); }

 private:
  bool is_usable(const Record& record) const {
    return record.status != Status::kDeleting && !observed_->has_lost(record);
  }

  bool will_be_there(const Address& address) const {
    const Record* record = state_->find(address);
    return find_resource(*desired_, address) != nullptr || (record != nullptr && is_usable(*record));
  }

  void adopt(Resource& resource, Json attributes, const std::vector<Address>& references) {
    if (attributes[kHash] != resource.attributes[kHash]) rehashed_[resource.address.text()] = attributes[kHash];
    for (const Address& used :
         references_of(kinds_->at(resource.address.kind), resource.address, resource.attributes)) {
      std::erase(resource.uses, used);
    }
    resource.uses.insert(resource.uses.end(), references.begin(), references.end());
    std::ranges::sort(resource.uses);
    resource.uses.erase(std::ranges::unique(resource.uses).begin(), resource.uses.end());
    resource.attributes = std::move(attributes);
  }

  // An ignored reference with a hash means one build, and not whatever stands at that address.
  void pin_old_builds(const Resource& resource, const Record& record) {
    for (const std::string& name : resource.lifecycle.ignore_changes) {
      const Json* hash = resource.attributes.find(name + std::string(kHashSuffix));
      if (hash == nullptr) continue;
      const Address address = Address::from_json(resource.attributes[name]);
      const Resource* successor = find_resource(*desired_, address);
      for (const Record& build : records_at(*state_, address)) {
        if (!is_usable(build) || build.attributes[kHash] != *hash) continue;
        if (!std::ranges::binary_search(record.uses, build.id)) continue;
        if (successor == nullptr ||
            forces_replacement(kinds_->at(address.kind), build.attributes, successor->attributes)) {
          pins_[{resource.address, address}] = &build;
        }
      }
    }
  }

  std::vector<Resource>* desired_;
  const FleetState* state_;
  const Observed* observed_;
  const providers::Registry* kinds_;
  std::map<std::string, Json> rehashed_;  // by address
  Pins pins_;
};

}  // namespace

Pins ignore_changes(std::vector<Resource>& desired, const FleetState& state, const Observed& observed,
                    const providers::Registry& kinds, const Intentions& intentions) {
  Ignoring ignoring(desired, state, observed, kinds);
  for (const auto& provider : kinds.all()) {
    for (Resource& resource : desired) {
      if (resource.address.kind != provider->kind()) continue;
      ignoring.follow_hashes(resource);
      if (resource.lifecycle.ignore_changes.empty()) continue;
      if (intentions.replaced.contains(resource.address) || intentions.restored.contains(resource.address)) continue;
      ignoring.ignore_in(resource);
    }
  }
  return std::move(ignoring).pins();
}

}  // namespace space::planner
