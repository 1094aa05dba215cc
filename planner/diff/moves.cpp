#include "planner/diff/moves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "planner/diff/references.hpp"
#include "support/base/error.hpp"

namespace space::planner {
namespace {

using providers::Address;

Address without_key(Address address) {
  address.key = {};
  return address;
}

// What an entry that names it may be written as, the most exact first.
std::vector<Address> spellings_of(const Address& address) {
  std::vector<Address> spellings{address};
  if (address.has_key()) spellings.push_back(without_key(address));
  for (Address module{.modules = address.modules}; !module.modules.empty(); module.modules.pop_back()) {
    spellings.push_back(module);
  }
  return spellings;
}

// With a key at either end, an entry is about one instance.
std::optional<Address> after_move(const Move& move, Address address) {
  if (move.from.is_module()) {
    address.modules.erase(address.modules.begin(), address.modules.begin() + std::ssize(move.from.modules));
    address.modules.insert(address.modules.begin(), move.to.modules.begin(), move.to.modules.end());
    return address;
  }
  if (move.from.has_key() || move.to.has_key()) return address == move.from ? std::optional(move.to) : std::nullopt;
  return Address{.modules = move.to.modules, .kind = move.to.kind, .name = move.to.name, .key = address.key};
}

[[noreturn]] void throw_taken(const Address& from, const Address& to, const std::string& why) {
  throw Error("bad_move", fmt::format("cannot move {} to {}: {}", from.text(), to.text(), why),
              "remove that `moved` entry, or move it to an address that is free");
}

// By the new address.
std::map<Address, Address> find_moves(const Manifest& manifest, const FleetState& state) {
  const Destinations destinations(manifest);
  std::map<Address, Address> origins;
  // Those that must give way: their old address is declared too, or no entry asks for the move.
  std::vector<Move> if_free;
  const Address* previous = nullptr;
  DeclaredCursor declared(manifest.resources);
  for (const Record& record : state.records) {
    if (previous != nullptr && *previous == record.address) continue;
    previous = &record.address;
    const bool is_declared = declared.has(record.address);
    if (is_declared && manifest.moves.empty()) continue;
    const auto to = destinations.of(record.address);
    if (!to || to->address == record.address) continue;
    if (is_declared || !to->is_written) {
      if_free.push_back({record.address, to->address});
    } else if (state.find(to->address) != nullptr) {
      throw_taken(record.address, to->address, "the fleet already has a resource there");
    } else if (const auto [rival, is_new] = origins.emplace(to->address, record.address); !is_new) {
      throw_taken(record.address, to->address, rival->second.text() + " moves there too");
    }
  }
  for (const Move& move : if_free) {
    if (state.find(move.to) == nullptr) origins.emplace(move.to, move.from);
  }
  return origins;
}

// One entry does for all the instances that keep their keys, unless it would also move others.
std::vector<Move> with_instances_joined(const std::vector<Move>& moves, const Plan& plan) {
  std::map<std::pair<Address, Address>, size_t> instances;
  for (const Move& move : moves) {
    if (move.from.key == move.to.key) ++instances[{without_key(move.from), without_key(move.to)}];
  }
  std::vector<Move> joined;
  std::set<Address> whole;
  for (const auto& [ends, count] : instances) {
    const auto resource_of = [](const Record& record) { return without_key(record.address); };
    if (std::ranges::equal_range(plan.state->records, ends.first, {}, resource_of).size() != count) continue;
    joined.push_back({ends.first, ends.second});
    whole.insert(ends.first);
  }
  for (const Move& move : moves) {
    if (!whole.contains(without_key(move.from))) joined.push_back(move);
  }
  std::ranges::sort(joined, {}, &Move::from);
  return joined;
}

}  // namespace

Destinations::Destinations(const Manifest& manifest) : manifest_(&manifest) {
  for (const Move& move : manifest.moves) by_origin_.emplace(move.from, &move);
}

std::optional<Destinations::Destination> Destinations::of(const Address& address) const {
  std::optional<Destination> last;
  std::vector<const Move*> followed;
  for (std::optional<Address> now = address; now; now = next_after(*now, followed)) {
    if (auto declared = declared_form(*now)) last = {.address = std::move(*declared), .is_written = !followed.empty()};
  }
  return last;
}

// Each entry is followed once, so a rename that was undone by another ends.
std::optional<Address> Destinations::next_after(const Address& address, std::vector<const Move*>& followed) const {
  if (by_origin_.empty()) return std::nullopt;
  for (const Address& spelling : spellings_of(address)) {
    for (auto [entry, end] = by_origin_.equal_range(spelling); entry != end; ++entry) {
      if (std::ranges::find(followed, entry->second) != followed.end()) continue;
      auto next = after_move(*entry->second, address);
      if (!next || next->kind != address.kind) continue;
      followed.push_back(entry->second);
      return next;
    }
  }
  return std::nullopt;
}

std::optional<Address> Destinations::declared_form(Address address) const {
  if (find_resource(manifest_->resources, address) != nullptr) return address;
  const decltype(address.key) first = int64_t{0};
  if (address.has_key() && address.key != first) return std::nullopt;
  address.key = address.has_key() ? decltype(address.key)() : first;
  return find_resource(manifest_->resources, address) != nullptr ? std::optional(address) : std::nullopt;
}

void make_moves(Plan& plan, const providers::Registry& kinds) {
  std::map<Address, Address> renames;
  ReferenceRenamer renamer(kinds);
  for (const auto& [to, from] : find_moves(*plan.manifest, *plan.state)) {
    plan.moves.push_back({from, to});
    renames.emplace(from, to);
    renamer.add(from, to);
  }
  if (renames.empty()) return;

  const auto rename = [&](Address& address) {
    const auto found = renames.find(address);
    if (found != renames.end()) address = found->second;
    return found != renames.end();
  };
  const auto moved = std::make_shared<FleetState>(*plan.state);
  for (Record& record : moved->records) {
    bool changed = renamer.rename_in(record.address, record.attributes);
    changed |= rename(record.address);
    for (Address& earlier : record.depends_on) changed |= rename(earlier);
    std::ranges::sort(record.depends_on);
    if (changed) plan.rewritten_ids.insert(record.id);
  }
  std::ranges::sort(moved->records, comes_before);
  plan.moved_state = moved;
  plan.state = moved.get();
}

std::vector<Move> suggest_moves(const Plan& plan, const providers::Registry& kinds) {
  if (plan.count(Action::kDelete) == 0 || plan.count(Action::kCreate) == 0) return {};
  std::vector<Move> moves;
  ReferenceRenamer renamer(kinds);
  // In this order, a sandbox is still found alike when its template was renamed with it.
  for (const auto& provider : kinds.all()) {
    std::unordered_map<std::string, std::deque<const Address*>> leaving;  // by their attributes
    for (const Change& change : plan.changes) {
      if (change.action != Action::kDelete || change.address().kind != provider->kind()) continue;
      if (!change.reasons.empty() || !change.retired->existed || change.retired->status == Status::kDeleting) continue;
      Json attributes = change.retired->attributes;
      renamer.rename_in(change.address(), attributes);
      leaving[attributes.dump()].push_back(&change.address());
    }
    for (const Change& change : plan.changes) {
      if (change.action != Action::kCreate || change.address().kind != provider->kind()) continue;
      if (leaving.empty() || change.restores || plan.state->find(change.address()) != nullptr) continue;
      const auto alike = leaving.find(change.desired->attributes.dump());
      if (alike == leaving.end() || alike->second.empty()) continue;
      moves.push_back({*alike->second.front(), change.address()});
      renamer.add(*alike->second.front(), change.address());
      alike->second.pop_front();
    }
  }
  return with_instances_joined(moves, plan);
}

}  // namespace space::planner
