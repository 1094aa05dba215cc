#include "planner/fleet/access.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "providers/credential/credential.hpp"
#include "providers/egress/limits.hpp"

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

// A goal names a credential by its address, so a move leaves the old one in the recorded rules.
std::map<std::string, std::string> moved_credentials(const Plan& plan) {
  std::map<std::string, std::string> renamed;
  for (const Move& move : plan.moves) {
    if (move.from.kind == providers::kCredentialKind) renamed.emplace(move.from.text(), move.to.text());
  }
  return renamed;
}

// Whether it is raised, for a limit that changes.
template <typename Amount, typename Above>
bool is_raised(const std::optional<Amount>& before, const std::optional<Amount>& after, Above above) {
  return before && (!after || above(*after, *before));
}

void sort_addresses(Addresses& addresses) {
  std::ranges::sort(addresses, {}, [](const Address* address) -> const Address& { return *address; });
}

// Compares each pair of policy sets once, however many resources share it.
class AccessGroups {
 public:
  AccessGroups(const Plan& plan, const Operators& operators, Budget& budget)
      : recorded_(*plan.state, moved_credentials(plan), operators.before.policy),
        desired_(plan.desired, operators.after.policy),
        budget_(&budget) {}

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

  AccessChanges sorted() && {
    AccessChanges changes;
    while (!groups_.empty()) {
      auto group = groups_.extract(groups_.begin());
      auto& [direction, reach, cut_off] = group.key();
      sort_addresses(group.mapped());
      changes.reach.push_back({direction, std::move(reach), cut_off, std::move(group.mapped())});
    }
    std::ranges::stable_sort(changes.reach, {}, [](const AccessChange& change) {
      return std::tuple<Direction, bool, const Address&>(change.direction, change.reach.front().exposures().empty(),
                                                         *change.addresses.front());
    });
    for (auto& [key, change] : limits_) {
      sort_addresses(change.addresses);
      changes.limits.push_back(std::move(change));
    }
    std::ranges::stable_sort(changes.limits, {}, [](const LimitChange& change) {
      return std::tie(change.direction, *change.addresses.front());
    });
    return changes;
  }

 private:
  std::vector<Addresses*> compare(const PolicySet& before, const PolicySet& after, bool cut_off) {
    const auto same = [&](const KnownPolicy* old, const KnownPolicy* now) {
      const auto [entry, is_new] = same_.try_emplace({old, now});
      if (is_new) entry->second = old->rules.allow == now->rules.allow && old->rules.deny == now->rules.deny;
      return entry->second;
    };
    std::vector<Addresses*> groups;
    if (!before.empty() && !after.empty()) compare_limits(limits_of(before), limits_of(after), groups);
    if (std::ranges::equal(before, after, same)) return groups;
    ReachDifference difference = compare_reach(before, after, *budget_);
    join_groups(Direction::kGain, std::move(difference.gained), false, groups);
    join_groups(Direction::kLose, std::move(difference.lost), cut_off, groups);
    return groups;
  }

  void compare_limits(const policy::Limits& before, const policy::Limits& after, std::vector<Addresses*>& groups) {
    if (before == after) return;
    const Json was = providers::canonical_limits(before);
    const Json now = providers::canonical_limits(after);
    const auto join = [&](const char* limit, bool raised) {
      if (was[limit] == now[limit]) return;
      const LimitChange change{raised ? Direction::kGain : Direction::kLose, limit, was[limit], now[limit]};
      groups.push_back(
          &limits_.try_emplace({limit, was[limit].dump(), now[limit].dump()}, change).first->second.addresses);
    };
    join("connections", is_raised(before.connections, after.connections, std::greater()));
    join("rate", is_raised(before.rate, after.rate, lets_more_pass));
    join("bandwidth", is_raised(before.bandwidth, after.bandwidth, std::greater()));
  }

  // By policy, so that what a shared one gives is said once, although each of its users has another beside it.
  void join_groups(Direction direction, std::vector<Reach> all, bool cut_off, std::vector<Addresses*>& groups) {
    std::map<std::pair<std::string, std::set<Exposure>>, std::vector<Reach>> by_policy;
    for (Reach& reach : all) {
      std::vector<Reach>& part = by_policy[{reach.rule.policy, reach.exposures()}];
      part.push_back(std::move(reach));
    }
    for (auto& [name, reach] : by_policy) groups.push_back(&groups_[{direction, std::move(reach), cut_off}]);
  }

  Policies recorded_;
  Policies desired_;
  Budget* budget_;
  std::map<std::pair<const KnownPolicy*, const KnownPolicy*>, bool> same_;
  std::map<std::tuple<PolicySet, PolicySet, bool>, std::vector<Addresses*>> groups_of_;
  std::map<std::tuple<Direction, std::vector<Reach>, bool>, Addresses> groups_;
  std::map<std::array<std::string, 3>, LimitChange> limits_;
};

}  // namespace

AccessChanges access_changes(const Plan& plan, const Operators& operators, Budget& budget) {
  if (plan.changes.empty() && operators.before.policy == operators.after.policy) return {};
  AccessGroups groups(plan, operators, budget);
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
