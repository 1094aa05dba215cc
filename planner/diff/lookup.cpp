#include "planner/diff/lookup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/sdk/selector.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {

using providers::Address;
using providers::Resource;

const Resource* find_resource(std::span<const Resource> resources, const Address& address) {
  const auto found = std::ranges::lower_bound(resources, address, {}, &Resource::address);
  return found != resources.end() && found->address == address ? &*found : nullptr;
}

size_t index_of(std::span<const Resource> resources, const Address& address) {
  const Resource* found = find_resource(resources, address);
  if (found == nullptr) throw Error("unknown_reference", fmt::format("the fleet has no {}", address.text()));
  return found - resources.data();
}

Records records_at(const FleetState& state, const Address& address) {
  const auto found = std::ranges::equal_range(state.records, address, {}, &Record::address);
  return {found.begin(), found.end()};
}

RecordsById records_by_id(const FleetState& state) {
  RecordsById by_id(state.records.size());
  for (const Record& record : state.records) by_id.emplace(record.id, &record);
  return by_id;
}

bool DeclaredCursor::has(const Address& address) {
  for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
    const auto order = rest_.front().address <=> address;
    if (std::is_gteq(order)) return std::is_eq(order);
  }
  return false;
}

std::vector<Records> records_of_each(std::span<const Resource> resources, const FleetState& state) {
  std::vector<Records> found;
  found.reserve(resources.size());
  auto next = state.records.begin();
  for (const Resource& resource : resources) {
    while (next != state.records.end() && next->address < resource.address) ++next;
    const auto first = next;
    while (next != state.records.end() && next->address == resource.address) ++next;
    found.emplace_back(first, next);
  }
  return found;
}

std::vector<Address> select_some(const std::string& selector, const std::vector<const Address*>& addresses,
                                 std::string_view asker, std::string_view place) {
  const auto parsed = providers::Selector::parse(selector);
  std::vector<Address> picked;
  for (const Address* address : addresses) {
    if (parsed.matches(*address)) picked.push_back(*address);
  }
  if (!picked.empty()) return picked;
  NearestSpelling nearest(selector);
  for (const Address* address : addresses) {
    nearest.consider(Address{.modules = address->modules, .kind = address->kind, .name = address->name}.text());
    nearest.consider(address->text());
  }
  throw Error("not_found", fmt::format("{} {} matches nothing {}", asker, printable(selector), place),
              nearest.best() ? fmt::format("did you mean {}?", *nearest.best())
                             : "write an address such as sandbox.dev, sandbox.dev[0] or module.ci");
}

}  // namespace space::planner
