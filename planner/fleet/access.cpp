#include "planner/fleet/access.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;

// One that was never made, or is half deleted, has no access to keep.
const Json& recorded_egress(const Record* record) {
  static const Json none;
  const bool stands = record != nullptr && record->existed && record->status != Status::kDeleting;
  return stands ? record->attributes["egress"] : none;
}

// Compares each pair of policy sets once, however many resources share it.
class AccessGroups {
 public:
  explicit AccessGroups(const Plan& plan) : recorded_(*plan.state), desired_(plan.desired) {}

  // `after` is null for a resource that goes.
  void add(const Address& address, const Json& before, const Json* after) {
    const bool has_policies = after != nullptr && !after->items().empty();
    if (before.items().empty() && !has_policies) return;
    const bool cut_off = after != nullptr && !has_policies;
    const auto [entry, is_new] = groups_of_.try_emplace(
        {recorded_.named_by(before), has_policies ? desired_.named_by(*after) : PolicySet(), cut_off});
    if (is_new) entry->second = compare(std::get<0>(entry->first), std::get<1>(entry->first), cut_off);
    for (Addresses* group : entry->second) group->push_back(&address);
  }

  std::vector<AccessChange> sorted() && {
    const auto pointee = [](const Address* address) -> const Address& { return *address; };
    std::vector<AccessChange> changes;
    while (!groups_.empty()) {
      auto group = groups_.extract(groups_.begin());
      auto& [direction, reach, cut_off] = group.key();
      std::ranges::sort(group.mapped(), {}, pointee);
      changes.push_back({direction, std::move(reach), cut_off, std::move(group.mapped())});
    }
    std::ranges::stable_sort(
        changes, {}, [](const AccessChange& change) { return std::tie(change.direction, *change.addresses.front()); });
    return changes;
  }

 private:
  std::vector<Addresses*> compare(const PolicySet& before, const PolicySet& after, bool cut_off) {
    const auto same = [&](const KnownPolicy* old, const KnownPolicy* now) {
      const auto [entry, is_new] = same_.try_emplace({old, now});
      if (is_new) entry->second = *old->attributes == *now->attributes;
      return entry->second;
    };
    std::vector<Addresses*> groups;
    if (std::ranges::equal(before, after, same)) return groups;
    ReachDifference difference = compare_reach(before, after);
    join_groups(Direction::kGain, std::move(difference.gained), false, groups);
    join_groups(Direction::kLose, std::move(difference.lost), cut_off, groups);
    return groups;
  }

  // By policy, so that what a shared one gives is said once, although each of its users has another beside it.
  void join_groups(Direction direction, std::vector<Reach> all, bool cut_off, std::vector<Addresses*>& groups) {
    std::map<std::string, std::vector<Reach>> by_policy;
    for (Reach& reach : all) {
      std::vector<Reach>& part = by_policy[reach.rule.policy];
      part.push_back(std::move(reach));
    }
    for (auto& [name, reach] : by_policy) groups.push_back(&groups_[{direction, std::move(reach), cut_off}]);
  }

  Policies recorded_;
  Policies desired_;
  std::map<std::pair<const KnownPolicy*, const KnownPolicy*>, bool> same_;
  std::map<std::tuple<PolicySet, PolicySet, bool>, std::vector<Addresses*>> groups_of_;
  std::map<std::tuple<Direction, std::vector<Reach>, bool>, Addresses> groups_;
};

}  // namespace

std::vector<AccessChange> access_changes(const Plan& plan) {
  if (plan.changes.empty()) return {};
  AccessGroups groups(plan);
  for (const Resource& resource : plan.desired) {
    if (!has_network(resource.address.kind)) continue;
    groups.add(resource.address, recorded_egress(plan.state->find(resource.address)), &resource.attributes["egress"]);
  }
  for (const Change& change : plan.changes) {
    const Address& address = change.address();
    if (change.action != Action::kDelete || !has_network(address.kind)) continue;
    const bool stays = std::ranges::binary_search(plan.desired, address, {}, &Resource::address);
    if (!stays && plan.state->find(address) == change.retired) {
      groups.add(address, recorded_egress(change.retired), nullptr);
    }
  }
  return std::move(groups).sorted();
}

}  // namespace space::planner
