#include "planner/diff/references.hpp"

#include <algorithm>

namespace space::planner {

using providers::Address;

std::vector<Address> references_of(const providers::Provider& provider, const Address& address,
                                   const Json& attributes) {
  std::vector<Address> found;
  provider.goal({.address = address, .attributes = attributes}, [&](const Address& used) {
    found.push_back(used);
    return std::string();
  });
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

bool ReferenceRenamer::rename_in(const Address& owner, Json& attributes) {
  if (renames_.empty()) return false;
  Json::Members rewritten;
  for (const auto& [name, value] : attributes.members()) {
    Json::Member member{name, renamed(value)};
    if (member.second != value && holds_references(owner, attributes, member)) rewritten.push_back(std::move(member));
  }
  for (auto& [name, value] : rewritten) attributes.set(name, std::move(value));
  return !rewritten.empty();
}

// A list of references is a set, whose canonical form is sorted.
Json ReferenceRenamer::renamed(const Json& value) const {
  if (value.is_string()) {
    const auto found = renames_.find(value.as_string());
    return found != renames_.end() ? Json(found->second) : value;
  }
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.items()) items.push_back(renamed(item));
    if (items != value.items() && std::ranges::all_of(items, &Json::is_string)) {
      std::ranges::sort(items, {}, &Json::as_string);
    }
    return items;
  }
  if (!value.is_object()) return value;
  Json::Members members;
  for (const auto& [key, member] : value.members()) members.emplace_back(key, renamed(member));
  return Json::object(std::move(members));
}

// A reference reaches the goal as an id alone. So with one id for all, its name makes no difference there.
bool ReferenceRenamer::holds_references(const Address& owner, const Json& attributes, const Json::Member& rewritten) {
  const auto [known, is_new] = holds_references_.try_emplace({owner.kind, rewritten.first});
  if (!is_new) return known->second;
  const providers::Provider& provider = kinds_->at(owner.kind);
  const auto one_id = [](const Address& /*used*/) { return std::string(); };
  providers::Resource probe{.address = owner, .attributes = attributes};
  const Json before = provider.goal(probe, one_id);
  probe.attributes.set(rewritten.first, rewritten.second);
  return known->second = provider.goal(probe, one_id) == before;
}

}  // namespace space::planner
