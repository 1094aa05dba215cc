#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "planner/diff/observed.hpp"
#include "planner/placement/room.hpp"

// The nodes as placement sees them, and the choice among them. All of it is pure.
namespace space::planner {

struct Candidate {
  std::string name;
  std::map<std::string, std::string> labels;
  std::string zone;
  Standing standing = Standing::kActive;
  bool answers = true;
  bool emulates = false;
  bool is_store_full = false;
  std::optional<Room> capacity;           // nothing for no limit
  Room others{};                          // what other fleets take
  Room claimed{};                         // and this fleet's claims
  Room declared{};                        // and its sandboxes and pools' shares
  int64_t machines = 0;                   // of this fleet
  std::map<std::string, int64_t> groups;  // its machines, by Need::group
  std::set<std::string> builds;           // the addresses of the templates that it has

  // What is left, which may be below zero.
  int64_t free(size_t amount) const;
};
using Candidates = std::vector<Candidate>;  // sorted by name

// What one machine asks of a node.
struct Need {
  Room room{};
  std::map<std::string, std::string> selector;
  bool needs_kvm = false;
  std::string group;  // those of one group are spread: a block's instances, a pool's members and claims
  std::string build;  // the address of its template
  // If set, no other node will do, and `only_because` ends "N nodes ...", such as "without the kept disk".
  std::optional<std::set<std::string>> only;
  std::string only_because;
};

// Each node that is not removed, with what the fleet has there. Without its report, a node's last heartbeat stands in.
Candidates candidates_of(const FleetState& state, const Observed& observed, const providers::Registry& kinds);
Candidate* candidate_named(Candidates& candidates, const std::string& name);

// Of a sandbox, or of one member or claim of a pool.
Need need_of(const providers::Address& address, const Json& attributes, const providers::Registry& kinds);

// Whether a node has the labels and the isolation, whatever its standing and room.
bool suits(const Candidate& candidate, const Need& need);
bool has_room(const Candidate& candidate, const Room& room, int64_t machines = 1);
// Whether it may get that many new machines.
bool admits(const Candidate& candidate, const Need& need, int64_t machines = 1);

// The best of those that admit it, by the order in docs/placement.md, or null. Call take() before the next choice.
Candidate* choose_node(Candidates& candidates, const Need& need, int64_t machines = 1);
// A negative number gives machines back.
void take(Candidate& candidate, const Need& need, int64_t machines = 1);
// For a choice that failed: "2 nodes cordoned (a, b); 1 node short of memory (c), with at most 1GiB free".
std::string why_no_node(const Candidates& candidates, const Need& need);

}  // namespace space::planner
