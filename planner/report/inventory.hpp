#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "planner/claims/claims.hpp"
#include "planner/diff/observed.hpp"
#include "support/http/link.hpp"

// What a fleet holds now, for `space ls`.
namespace space::planner {

struct ListedSandbox {
  std::string address;  // for a pool's member or a claimed sandbox, the pool's
  std::string id;
  std::string state;
  std::string node;
  std::optional<int> pid;
  std::optional<std::string> disk;
  bool claimed = false;
  SPACE_FIELDS(address, id, state, node, pid, disk, claimed)
};

bool is_sandbox(const Record& record);
// In one word, for a resource of any kind.
std::string listed_state(const Record& record, Sighting seen);
ListedSandbox listed_sandbox(const Record& record, Sighting seen);
std::vector<ListedSandbox> list_sandboxes(const FleetState& state, const Observed& observed, bool with_pool_members);
// It asks all their nodes at once, and `way_to` one may throw as that call does.
std::vector<ListedSandbox> list_claims(const std::vector<ClaimRow>& claims,
                                       const std::function<http::Send(const std::string& node)>& way_to);

// The record with that address or id. Throws "not_found", with a suggestion.
const Record& record_named(const FleetState& state, const std::string& address_or_id);

}  // namespace space::planner
