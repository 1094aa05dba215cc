#include "planner/placement/candidates.hpp"

#include <algorithm>
#include <tuple>

#include "agent/wire/store_terms.hpp"
#include "planner/diff/copies.hpp"

namespace space::planner {
namespace {

using Spread = providers::Footprint::Spread;

// Loads are in thousandths of a node.
constexpr int64_t kFullLoad = 1000;
constexpr int64_t kLoadOfOneWithNoLimit = 60;
constexpr int64_t kWorthOfTemplate = 100;

// A manifest's sizes can pass the largest number together. Sums stop well short of it, so that three of them add up.
void add(Room& total, const Room& each, int64_t machines) {
  constexpr int64_t kMost = INT64_MAX / 4;
  for (size_t amount = 0; amount < total.size(); ++amount) {
    const int64_t count = each.at(amount) == 0 ? 0 : std::min(std::abs(machines), kMost / each.at(amount));
    const int64_t change = each.at(amount) * (machines < 0 ? -count : count);
    total.at(amount) = std::clamp<int64_t>(total.at(amount) + change, 0, kMost);
  }
}

bool is_store_full(const wire::NodeInfo& info) {
  if (!info.capacity) return false;
  return info.store_free < wire::reserve_of_store(Bytes(info.capacity->disk.count() / wire::kDiskOvercommit));
}

Candidate candidate_of(const std::string& name, const Member* member, const Observed& observed) {
  Candidate candidate{.name = name, .answers = !observed.silent.contains(name)};
  const auto report = observed.reports.find(name);
  wire::NodeInfo info;
  if (member != nullptr) {
    candidate.labels = member->labels;
    if (member->labels.contains(kZoneLabel)) candidate.zone = member->labels.at(kZoneLabel);
    candidate.standing = member->standing;
    const bool is_heard = std::ranges::binary_search(observed.unasked, name) && !member->is_silent();
    candidate.answers = report != observed.reports.end() || is_heard;
    info = member->info;
  }
  if (report != observed.reports.end()) {
    info = report->second.node;
    candidate.others = room_of(report->second.other_fleets);
  }
  candidate.emulates = info.accelerator == "tcg";
  candidate.is_store_full = is_store_full(info);
  if (info.capacity) candidate.capacity = room_of(*info.capacity);
  return candidate;
}

void count_claims_on(Candidate& candidate, const Need& need, const wire::ResourceReport* pool) {
  if (pool == nullptr || !pool->level || pool->level->claimed == 0) return;
  add(candidate.claimed, need.room, pool->level->claimed);
  candidate.machines += pool->level->claimed;
  candidate.groups[need.group] += pool->level->claimed;
}

void count_record(Candidates& candidates, const Record& record, const Observed& observed,
                  const providers::Registry& kinds) {
  const providers::Footprint footprint = kinds.at(record.address.kind).footprint(record.attributes);
  if (footprint.spread == Spread::kWithUsers && !footprint.is_built) return;
  const Need need = need_of(record.address, record.attributes, kinds);
  if (footprint.spread == Spread::kOneNode) {
    if (Candidate* candidate = candidate_named(candidates, record.node)) take(*candidate, need);
    return;
  }
  for (const auto& [node, copy] : copies_of(record, kinds)) {
    Candidate* candidate = candidate_named(candidates, node);
    if (candidate == nullptr) continue;
    if (footprint.is_built) {
      candidate->builds.insert(record.address.text());
    } else {
      take(*candidate, need, copy.share.warm);
      count_claims_on(*candidate, need, observed.on(node, record.id).present);
    }
  }
}

// How full the node would be, by what it has least of.
int64_t load_with(const Candidate& candidate, const Need& need) {
  if (!candidate.capacity) return (candidate.machines + 1) * kLoadOfOneWithNoLimit;
  double fullest = 0;
  for (size_t amount = 0; amount < need.room.size(); ++amount) {
    const auto whole = static_cast<double>(std::max<int64_t>(candidate.capacity->at(amount), 1));
    fullest = std::max(fullest, 1 - (static_cast<double>(candidate.free(amount) - need.room.at(amount)) / whole));
  }
  return static_cast<int64_t>(std::min(fullest, 1e6) * kFullLoad);
}

}  // namespace

int64_t Candidate::free(size_t amount) const {
  return capacity ? capacity->at(amount) - others.at(amount) - claimed.at(amount) - declared.at(amount) : INT64_MAX;
}

Candidates candidates_of(const FleetState& state, const Observed& observed, const providers::Registry& kinds) {
  std::set<std::string> names(observed.unasked.begin(), observed.unasked.end());
  for (const auto& [name, report] : observed.reports) names.insert(name);
  for (const auto& [name, reason] : observed.silent) names.insert(name);
  for (const Member& member : state.members) names.insert(member.name);
  Candidates candidates;
  for (const std::string& name : names) {
    if (!state.is_removed(name)) candidates.push_back(candidate_of(name, state.member(name), observed));
  }
  const Record* last = nullptr;
  for (const Record& record : state.records) {
    const bool stands = last == nullptr || last->address != record.address;
    if (stands && record.status != Status::kDeleting) count_record(candidates, record, observed, kinds);
    last = &record;
  }
  return candidates;
}

Candidate* candidate_named(Candidates& candidates, const std::string& name) {
  const auto found = std::ranges::lower_bound(candidates, name, {}, &Candidate::name);
  return found != candidates.end() && found->name == name ? &*found : nullptr;
}

Need need_of(const providers::Address& address, const Json& attributes, const providers::Registry& kinds) {
  providers::Footprint footprint = kinds.at(address.kind).footprint(attributes);
  const Json& build = attributes["template"];
  return {.room = {footprint.cpus, footprint.memory, footprint.disk},
          .selector = std::move(footprint.selector),
          .needs_kvm = footprint.needs_kvm,
          .group = providers::Address{.modules = address.modules, .kind = address.kind, .name = address.name}.text(),
          .build = build.is_string() ? build.as_string() : ""};
}

bool suits(const Candidate& candidate, const Need& need) {
  return (!need.only || need.only->contains(candidate.name)) && !(need.needs_kvm && candidate.emulates) &&
         std::ranges::includes(candidate.labels, need.selector);
}

bool has_room(const Candidate& candidate, const Room& room, int64_t machines) {
  for (size_t amount = 0; amount < room.size(); ++amount) {
    if (room.at(amount) > 0 && candidate.free(amount) / room.at(amount) < machines) return false;
  }
  return true;
}

bool admits(const Candidate& candidate, const Need& need, int64_t machines) {
  return candidate.answers && candidate.standing == Standing::kActive && !candidate.is_store_full &&
         suits(candidate, need) && has_room(candidate, need.room, machines);
}

Candidate* choose_node(Candidates& candidates, const Need& need, int64_t machines) {
  using Counts = std::pair<int64_t, int64_t>;  // of the group, and of the fleet
  std::map<std::string_view, Counts> zones;
  std::vector<std::pair<const Counts*, bool>> company;
  company.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    const auto group = candidate.groups.find(need.group);
    const int64_t siblings = group != candidate.groups.end() ? group->second : 0;
    Counts& zone = zones[candidate.zone];
    zone.first += siblings;
    zone.second += candidate.machines;
    company.emplace_back(&zone, siblings > 0);
  }
  Candidate* best = nullptr;
  std::tuple<Counts, bool, int64_t> best_rank;
  for (size_t index = 0; index < candidates.size(); ++index) {
    Candidate& candidate = candidates[index];
    if (!admits(candidate, need, machines)) continue;
    const int64_t load = load_with(candidate, need) - (candidate.builds.contains(need.build) ? kWorthOfTemplate : 0);
    const std::tuple<Counts, bool, int64_t> rank(*company[index].first, company[index].second, load);
    if (best != nullptr && rank >= best_rank) continue;
    best = &candidate;
    best_rank = rank;
  }
  return best;
}

void take(Candidate& candidate, const Need& need, int64_t machines) {
  add(candidate.declared, need.room, machines);
  candidate.machines += machines;
  candidate.groups[need.group] += machines;
  if (machines > 0 && !need.build.empty()) candidate.builds.insert(need.build);
}

}  // namespace space::planner
