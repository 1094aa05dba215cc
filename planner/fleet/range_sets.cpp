#include "planner/fleet/range_sets.hpp"

#include <algorithm>
#include <map>
#include <optional>

// Ranges nest, so they cut all addresses into cells: those in a range and in none inside it. One address of a cell
// stands for all, and a cell that has any has one at which some range begins or ends.
namespace space::planner {
namespace {

using policy::AddressRange;
using policy::IpAddress;

// By the range of each cell, which sorts before those inside it.
std::map<AddressRange, IpAddress> examples_of(std::set<AddressRange> ranges) {
  for (const AddressRange& refused : policy::refused_ranges()) ranges.insert(refused);
  ranges.insert({AddressRange::parse("0.0.0.0/0"), AddressRange::parse("::/0")});
  std::map<AddressRange, IpAddress> examples;
  for (const AddressRange& range : ranges) {
    for (const std::optional<IpAddress>& edge : {std::optional(range.first()), range.after()}) {
      if (!edge) continue;
      const auto holds_it = [&](const AddressRange& other) { return other.contains(*edge); };
      examples.try_emplace(*std::ranges::find_if(ranges.rbegin(), ranges.rend(), holds_it), *edge);
    }
  }
  return examples;
}

}  // namespace

std::vector<AddressSet> addresses_where(const std::set<AddressRange>& named,
                                        const std::function<bool(const IpAddress&)>& holds, Budget& budget) {
  struct Enclosing {
    AddressRange range;
    std::optional<size_t> set;
  };
  budget.spend(named.size() * named.size());
  std::vector<AddressSet> sets;
  std::vector<Enclosing> around;
  for (const auto& [range, example] : examples_of(named)) {
    std::erase_if(around, [&](const Enclosing& outer) { return !outer.range.contains(example); });
    std::optional<size_t> set = around.empty() ? std::nullopt : around.back().set;
    if (set && !policy::opens(sets[*set].range, example)) set.reset();
    if (!holds(example)) {
      if (set) sets[*set].except.push_back(range.text());
      set.reset();
    } else if (!set) {
      set = sets.size();
      sets.push_back({.range = range, .example = example});
    }
    around.push_back({range, set});
  }
  return sets;
}

}  // namespace space::planner
