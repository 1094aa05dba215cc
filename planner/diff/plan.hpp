#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "planner/diff/observed.hpp"
#include "planner/state/record.hpp"
#include "providers/sdk/provider.hpp"

namespace space::planner {

enum class Action { kCreate, kUpdate, kReplace, kDelete };
constexpr auto enum_names(Action /*unused*/) { return std::array{"create", "update", "replace", "delete"}; }

struct ChangedAttribute {
  std::string name;
  providers::Effect effect = providers::Effect::kInPlace;
};

// Why there is a change, where the attributes do not say.
struct Reason {
  std::string code;  // a fault's own, or one of those in docs/commands.md
  std::string message;
  SPACE_FIELDS(code, message)
};

struct Change {
  Action action = Action::kCreate;
  const providers::Resource* desired = nullptr;  // null for a delete
  const Record* kept = nullptr;                  // gets the goal; with none, the goal goes to a new id
  const Record* retired = nullptr;               // is deleted
  std::vector<ChangedAttribute> attributes;
  std::vector<Reason> reasons;

  const providers::Address& address() const { return desired != nullptr ? desired->address : retired->address; }
  // What the change starts from. Null for a create.
  const Record* before() const;
};

// It points into the resources and the state that it was made from, which must outlive it.
struct Plan {
  std::span<const providers::Resource> desired;
  std::vector<const Record*> kept;  // for each desired resource, as in Change, also where nothing changes
  const FleetState* state = nullptr;
  std::vector<Change> changes;  // sorted by address
  // Those for which the node has seen a later goal than state has, with that goal's generation.
  std::map<std::string, int64_t> ahead;

  size_t count(Action action) const;
};

// The place of an address among resources that are sorted by address. Throws "unknown_reference".
size_t index_of(std::span<const providers::Resource> resources, const providers::Address& address);

// Pure. `desired` is sorted by address; with none, this is the plan to destroy the fleet.
Plan make_plan(std::span<const providers::Resource> desired, const FleetState& state, const Observed& observed,
               const providers::Registry& kinds);

// "state: expected running, found dead"
std::string describe(const wire::Fault& fault);

}  // namespace space::planner
