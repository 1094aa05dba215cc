#include "planner/diff/copy_faults.hpp"

#include <algorithm>

namespace space::planner {
namespace {

// A kind that only a later release knows must not keep a fleet from being listed.
bool is_dealt_in_shares(const Record& record, const providers::Registry& kinds) {
  return std::ranges::any_of(kinds.all(), [&](const auto& provider) {
    return provider->kind() == record.address.kind &&
           provider->footprint(record.attributes).spread == providers::Footprint::Spread::kInShares;
  });
}

}  // namespace

CopiesInUse::CopiesInUse(const FleetState& state, const providers::Registry& kinds) : state_(&state) {
  for (const Record& record : state.records) {
    // What is dealt in shares is in use on each of its nodes, whatever names it.
    if (!record.copies.empty() && !is_dealt_in_shares(record, kinds)) users_nodes_[record.id];
  }
  if (users_nodes_.empty()) return;
  for (const Record& user : state.records) {
    for (const std::string& id : user.uses) {
      const auto used = users_nodes_.find(id);
      if (used == users_nodes_.end()) continue;
      used->second.insert(user.node);
      for (const auto& [node, copy] : user.copies) used->second.insert(node);
    }
  }
}

std::vector<std::string> CopiesInUse::of(const Record& record) const {
  std::vector<std::string> nodes = record.holders();
  std::erase_if(nodes, [&](const std::string& node) { return state_->is_removed(node); });
  const auto users = users_nodes_.find(record.id);
  if (users == users_nodes_.end()) return nodes;
  if (users->second.empty()) {
    const auto current = std::ranges::find(nodes, record.generation,
                                           [&](const std::string& node) { return record.copies.at(node).generation; });
    return current != nodes.end() ? std::vector{*current} : nodes;
  }
  std::erase_if(nodes, [&](const std::string& node) { return !users->second.contains(node); });
  return nodes;
}

std::vector<wire::Fault> faults_of_copy(const Record& record, const std::string& node, const Observed& observed) {
  const Sighting seen = observed.on(node, record.id);
  if (seen.absent) return {{.code = "copy_missing", .subject = "copy", .expected = "present", .observed = "absent"}};
  std::vector<wire::Fault> faults;
  const auto copy = record.copies.find(node);
  int64_t generation = copy != record.copies.end() ? copy->second.generation : record.generation;
  if (seen.present != nullptr) {
    generation = std::min(generation, seen.present->generation);
    faults = seen.present->faults;
  }
  if (generation < record.generation && record.status == Status::kDone) {
    faults.push_back({.code = "node_behind",
                      .subject = "generation",
                      .expected = std::to_string(record.generation),
                      .observed = generation == 0 ? "none confirmed" : std::to_string(generation)});
  }
  return faults;
}

}  // namespace space::planner
