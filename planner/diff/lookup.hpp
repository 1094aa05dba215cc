#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "planner/state/record.hpp"
#include "providers/sdk/provider.hpp"

// Finds things among resources and records, both of which are sorted by address.
namespace space::planner {

using Records = std::span<const Record>;
using RecordsById = std::unordered_map<std::string_view, const Record*>;

const providers::Resource* find_resource(std::span<const providers::Resource> resources,
                                         const providers::Address& address);
// Throws "unknown_reference".
size_t index_of(std::span<const providers::Resource> resources, const providers::Address& address);
Records records_at(const FleetState& state, const providers::Address& address);
RecordsById records_by_id(const FleetState& state);

// For a walk over all records: it must be asked in the order of addresses, and takes linear time in all.
class DeclaredCursor {
 public:
  explicit DeclaredCursor(std::span<const providers::Resource> resources) : rest_(resources) {}
  bool has(const providers::Address& address);

 private:
  std::span<const providers::Resource> rest_;
};

// The records at each resource's address, in linear time.
std::vector<Records> records_of_each(std::span<const providers::Resource> resources, const FleetState& state);

// Those of `addresses` that a selector picks. If there are none, it throws "not_found" with a suggestion, and says that
// `asker` matches nothing in `place`.
std::vector<providers::Address> select_some(const std::string& selector,
                                            const std::vector<const providers::Address*>& addresses,
                                            std::string_view asker, std::string_view place);

}  // namespace space::planner
