#include "server/runtime/rehoming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "planner/diff/copies.hpp"
#include "planner/placement/shares.hpp"
#include "providers/registry.hpp"
#include "server/runtime/catch_up.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

using planner::Record;
using providers::builtin_kinds;
using Spread = providers::Footprint::Spread;

constexpr const char* kMakeRoom = "add or uncordon a node that suits it, or make room on one";

providers::Footprint footprint_of(const Record& record) {
  return builtin_kinds().at(record.address.kind).footprint(record.attributes);
}

// The embedded stack's node comes last, since its guests trust another root.
planner::Candidate* best_of(planner::Candidates& candidates, planner::Need need, std::set<std::string> allowed) {
  need.only = allowed;
  need.only->erase(planner::kLocalNode);
  if (planner::Candidate* joined = planner::choose_node(candidates, need)) return joined;
  need.only = std::move(allowed);
  return planner::choose_node(candidates, need);
}

}  // namespace

Rehoming::Rehoming(const Installation& installation, planner::Database& database, const std::string& fleet,
                   std::stop_token stop)
    : installation_(&installation),
      fleet_{.state = database.read(fleet),
             .endpoint_of = [this](const std::string& node) { return roster_.endpoint_of(node); },
             .stop = std::move(stop)},
      roster_(heard_endpoints(*installation.nodes, fleet_.state)) {}

std::string Rehoming::choose(const Mover& sandbox, const std::map<std::string, std::string>& refused) {
  const planner::Need need = need_of(sandbox);
  std::set<std::string> allowed;
  planner::Candidates others;
  for (const planner::Candidate& candidate : candidates()) {
    if (refused.contains(candidate.name)) continue;
    allowed.insert(candidate.name);
    others.push_back(candidate);
  }
  if (planner::Candidate* chosen = best_of(candidates(), need, std::move(allowed))) {
    planner::take(*chosen, need);
    return chosen->name;
  }
  std::vector<std::string> reasons;
  if (!others.empty()) reasons.push_back(planner::why_no_node(others, need));
  for (const auto& [node, reason] : refused) reasons.push_back(fmt::format("on node {}, {}", node, reason));
  throw Error("no_node", "no node can take it: " + (reasons.empty() ? "there is none" : join(reasons, "; ")),
              kMakeRoom);
}

bool Rehoming::lacks(const Mover& sandbox, const std::string& node) const {
  return planner::has_to_lend(fleet_, needs_of(sandbox), node);
}

std::vector<std::string> Rehoming::furnish(planner::StateWriter& locked, const Mover& sandbox,
                                           const std::string& node) {
  catch_up(*installation_, node);
  return planner::lend(fleet_, locked, needs_of(sandbox), node);
}

std::vector<std::string> Rehoming::copies_to_hand_over(const std::string& node) const {
  std::vector<std::string> ids;
  for (const Record& record : fleet_.state.records) {
    if (!record.is_on(node) || !record.existed || record.status == planner::Status::kDeleting) continue;
    const Spread spread = footprint_of(record).spread;
    if (spread == Spread::kOneNode) continue;
    const planner::Copies copies = planner::copies_of(record, builtin_kinds());
    const planner::Copy& own = copies.at(node);
    const bool is_kept = std::ranges::any_of(copies, [&](const auto& copy) {
      return copy.first != node && stays(copy.first) && copy.second.generation > 0;
    });
    const bool is_closed = own.share.closed && (own.generation == record.generation || fleet_.state.is_removed(node));
    if (!is_kept || (spread == Spread::kInShares && !is_closed)) ids.push_back(record.id);
  }
  return ids;
}

std::vector<std::string> Rehoming::hand_over(planner::StateWriter& locked, const std::string& id,
                                             const std::string& node) {
  const Record* record = fleet_.find(id);
  if (record == nullptr) return {};
  if (footprint_of(*record).spread == Spread::kInShares) return deal_again(locked, *record, node);
  // Nothing there uses it, but the fleet must not lose it with its node.
  const std::string to = choose({.id = id});
  catch_up(*installation_, to);
  for (const std::string& missing : planner::lend(fleet_, locked, {id}, to)) {
    throw Error("cannot_move", missing, "run `space apply`, which has what it is built from");
  }
  return {to};
}

// The new shares come first, so that the pool is never short for it.
std::vector<std::string> Rehoming::deal_again(planner::StateWriter& locked, const Record& pool,
                                              const std::string& node) {
  const providers::Footprint footprint = footprint_of(pool);
  const planner::Need need = planner::need_of(pool.address, pool.attributes, builtin_kinds());
  const planner::Copies held = planner::copies_of(pool, builtin_kinds());
  planner::Candidates dealt = candidates();
  const planner::Shares shares = planner::deal_shares(dealt, need, footprint, planner::shares_in(held));
  const bool is_open = std::ranges::any_of(shares, [](const auto& share) { return !share.second.closed; });
  const bool is_removed = fleet_.state.is_removed(node);
  if (!is_open || (!is_removed && planner::sum_of(shares).warm < footprint.whole.warm)) {
    throw Error("no_node", "no node can take all of its share: " + planner::why_no_node(dealt, need), kMakeRoom);
  }
  candidates_ = std::move(dealt);

  std::vector<std::string> takers;
  for (const auto& [holder, share] : shares) {
    const auto old = held.find(holder);
    const bool has_it = old != held.end() && old->second == planner::Copy{pool.generation, share};
    if (has_it || share.closed || !roster_.runs(holder)) continue;
    catch_up(*installation_, holder);
    planner::set_share(fleet_, locked, pool.id, holder, share);
    takers.push_back(holder);
  }
  if (!is_removed) {
    planner::set_share(fleet_, locked, pool.id, node, {.closed = true});
    return takers;
  }
  Record rest = pool;
  planner::Copies copies = planner::copies_of(rest, builtin_kinds());
  copies.erase(node);
  if (copies.empty()) return takers;
  planner::set_copies(rest, std::move(copies), builtin_kinds());
  locked.write({.saved = {rest}});
  Record& known = *std::ranges::find(fleet_.state.records, rest.id, &Record::id);
  known = std::move(rest);
  return takers;
}

planner::Candidates& Rehoming::candidates() {
  if (!candidates_) {
    candidates_ = planner::candidates_of(fleet_.state, planner::refresh(fleet_.state, roster_.nodes(), builtin_kinds()),
                                         builtin_kinds());
  }
  return *candidates_;
}

planner::Need Rehoming::need_of(const Mover& sandbox) const {
  const Record* record = fleet_.find(sandbox.pool_id.empty() ? sandbox.id : sandbox.pool_id);
  planner::Need need;
  if (record != nullptr) need = planner::need_of(record->address, record->attributes, builtin_kinds());
  if (const auto& sizes = sandbox.sizes) {
    need.room = {sizes->cpus, static_cast<int64_t>(sizes->memory.count()), static_cast<int64_t>(sizes->disk.count())};
  }
  return need;
}

std::vector<std::string> Rehoming::needs_of(const Mover& sandbox) const {
  std::vector<std::string> ids = sandbox.shelves;
  if (!sandbox.pool_id.empty()) {
    ids.push_back(sandbox.pool_id);
  } else if (const Record* record = fleet_.find(sandbox.id)) {
    std::ranges::copy_if(record->uses, std::back_inserter(ids), [&](const std::string& id) {
      const Record* used = fleet_.find(id);
      return used != nullptr && footprint_of(*used).spread == Spread::kWithUsers;
    });
  }
  return ids;
}

bool Rehoming::stays(const std::string& node) const {
  const planner::Member* member = fleet_.state.member(node);
  return member == nullptr || member->standing == planner::Standing::kActive ||
         member->standing == planner::Standing::kCordoned;
}

std::vector<wire::Endpoint> heard_endpoints(Nodes& nodes, const planner::FleetState& state) {
  std::vector<wire::Endpoint> endpoints = current_endpoints(nodes);
  for (wire::Endpoint& endpoint : endpoints) {
    const planner::Member* member = state.member(endpoint.name);
    if (member != nullptr && (member->is_silent() || member->standing == planner::Standing::kRemoved)) {
      endpoint.url.clear();
    }
  }
  return endpoints;
}

}  // namespace space::server
