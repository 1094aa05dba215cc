#include "planner/diff/intentions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/diff/ignored.hpp"
#include "planner/diff/references.hpp"
#include "support/base/error.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;

std::vector<const Address*> declared_addresses(const Manifest& manifest) {
  std::vector<const Address*> addresses;
  addresses.reserve(manifest.resources.size());
  for (const Resource& resource : manifest.resources) addresses.push_back(&resource.address);
  return addresses;
}

// ADDR or ADDR=ID. The key in an address may hold "=" too.
std::pair<std::string, std::string> split_restore(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos || text.ends_with(']')) return {text, ""};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Intentions read_options(const Manifest& manifest, const PlanOptions& options) {
  Intentions intentions;
  if (options.replace.empty() && options.restore.empty()) return intentions;
  const auto declared = declared_addresses(manifest);
  for (const std::string& selector : options.replace) {
    for (Address& address : select_some(selector, declared, "--replace", "in the manifest")) {
      intentions.replaced.insert(std::move(address));
    }
  }
  for (const std::string& text : options.restore) {
    const auto [selector, disk] = split_restore(text);
    const std::vector<Address> picked = select_some(selector, declared, "--restore", "in the manifest");
    if (!disk.empty() && picked.size() > 1) {
      throw Error("bad_address", fmt::format("--restore gives one disk to {} instances", picked.size()),
                  fmt::format("name one, such as {}", picked.front().text()));
    }
    for (const Address& address : picked) intentions.restored[address] = disk;
  }
  return intentions;
}

// What is to be made needs what it uses. What is to be deleted needs its users to leave.
std::set<Address> targets_with_needs(const Plan& plan, const PlanOptions& options, const Intentions& intentions) {
  std::vector<const Address*> known = declared_addresses(*plan.manifest);
  std::multimap<Address, const Address*> recorded_users;
  const RecordsById by_id = records_by_id(*plan.state);
  const auto note_user = [&](const Address& used, const Record& user) {
    if (find_resource(plan.manifest->resources, used) == nullptr) recorded_users.emplace(used, &user.address);
  };
  for (const Record& record : plan.state->records) {
    known.push_back(&record.address);
    for (const std::string& id : record.uses) {
      if (const auto used = by_id.find(id); used != by_id.end()) note_user(used->second->address, record);
    }
    for (const Address& earlier : record.depends_on) note_user(earlier, record);
  }

  std::vector<Address> open(intentions.replaced.begin(), intentions.replaced.end());
  for (const auto& [address, disk] : intentions.restored) open.push_back(address);
  for (const std::string& selector : options.targets) {
    std::ranges::move(select_some(selector, known, "--target", "in the manifest or in state"),
                      std::back_inserter(open));
  }
  std::set<Address> targets;
  while (!open.empty()) {
    const auto [target, is_new] = targets.insert(std::move(open.back()));
    open.pop_back();
    if (!is_new) continue;
    if (const Resource* resource = find_resource(plan.manifest->resources, *target)) {
      open.insert(open.end(), resource->uses.begin(), resource->uses.end());
      open.insert(open.end(), resource->depends_on.begin(), resource->depends_on.end());
    }
    for (auto [user, end] = recorded_users.equal_range(*target); user != end; ++user) open.push_back(*user->second);
  }
  return targets;
}

// Adds what stays as recorded: the untouched, and whatever an ignored attribute still names.
void carry_over(std::vector<Resource>& desired, const FleetState& state, const providers::Registry& kinds,
                std::set<Address>& untouched) {
  std::vector<Address> open(untouched.begin(), untouched.end());
  for (const Resource& resource : desired) {
    if (resource.lifecycle.ignore_changes.empty()) continue;
    open.insert(open.end(), resource.uses.begin(), resource.uses.end());
  }
  std::map<Address, Resource> carried;
  while (!open.empty()) {
    const Record* record = state.find(open.back());
    open.pop_back();
    if (record == nullptr || carried.contains(record->address)) continue;
    if (find_resource(desired, record->address) != nullptr) continue;
    untouched.insert(record->address);
    if (record->status == Status::kDeleting) continue;
    Resource resource{.address = record->address,
                      .attributes = record->attributes,
                      .uses = references_of(kinds.at(record->address.kind), record->address, record->attributes),
                      .lifecycle = record->lifecycle};
    open.insert(open.end(), resource.uses.begin(), resource.uses.end());
    carried.emplace(record->address, std::move(resource));
  }

  const auto middle = std::ssize(desired);
  for (auto& [address, resource] : carried) desired.push_back(std::move(resource));
  std::ranges::inplace_merge(desired, desired.begin() + middle, {}, &Resource::address);
  // `space state rm` may have taken what one of them uses.
  for (Resource& resource : desired) {
    std::erase_if(resource.uses, [&](const Address& used) { return find_resource(desired, used) == nullptr; });
  }
}

}  // namespace

Intentions find_intentions(Plan& plan, const Observed& observed, const providers::Registry& kinds,
                           const PlanOptions& options) {
  const std::vector<Resource>& declared = plan.manifest->resources;
  Intentions intentions = read_options(*plan.manifest, options);
  plan.desired = declared;
  plan.targeted = !options.targets.empty();
  const auto ignores = [](const Resource& resource) { return !resource.lifecycle.ignore_changes.empty(); };
  if (!plan.targeted && std::ranges::none_of(declared, ignores)) return intentions;

  const auto desired = std::make_shared<std::vector<Resource>>(declared);
  if (plan.targeted) {
    const std::set<Address> targets = targets_with_needs(plan, options, intentions);
    std::erase_if(*desired, [&](const Resource& resource) { return !targets.contains(resource.address); });
    for (const Record& record : plan.state->records) {
      if (!targets.contains(record.address)) intentions.untouched.insert(intentions.untouched.end(), record.address);
    }
  }
  plan.pinned = ignore_changes(*desired, *plan.state, observed, kinds, intentions);
  carry_over(*desired, *plan.state, kinds, intentions.untouched);
  plan.adjusted = desired;
  plan.desired = *desired;
  return intentions;
}

}  // namespace space::planner
