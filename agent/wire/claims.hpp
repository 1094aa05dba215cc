#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/wire/goals.hpp"
#include "agent/wire/report.hpp"
#include "support/http/link.hpp"
#include "support/policy/policy.hpp"

// How sandboxes are claimed from a node's pools. Times are in milliseconds since 1970.
namespace space::wire {

constexpr const char* kClaimKind = "claim";
// A node refuses a request that is older, so it need not remember for long which claims have ended.
constexpr Duration kRequestLife = 20s;
// A delete of this generation ends a claim whatever has been asked of it.
constexpr int64_t kLastGeneration = std::numeric_limits<int64_t>::max();

int64_t now_ms();

// What a caller keeps of its pool's egress, as Claim::egress holds it. Its rules have only a host, ports, methods and
// paths. A list that one of them leaves empty narrows nothing.
struct Narrowing {
  std::optional<std::vector<policy::Rule>> allow;  // with none, all that the pool allows
  std::vector<policy::Rule> deny;
  SPACE_FIELDS(allow, deny)
};

// The node completes a SandboxSpec from this and from the pool's goal. A repeat finds the same sandbox.
struct ClaimRequest {
  std::string id;
  std::string pool_id;
  Environment env;  // laid over the pool's; it may hold secrets
  std::optional<Narrowing> egress;
  int64_t expires_at = 0;
  std::string fork_of;         // a snapshot's id
  std::string parent;          // of a fork: while the node has that sandbox, its env takes the place of the pool's
  std::optional<Sizes> sizes;  // a fork's, which are its snapshot's
  int64_t sent_at = 0;         // the client sets it
  bool warm_only = false;      // with no member ready, the node makes nothing and throws "pool_empty"
  SPACE_FIELDS(id, pool_id, env, egress, expires_at, fork_of, parent, sizes, sent_at, warm_only)
};

struct ClaimChange {
  std::optional<RunState> state;
  std::optional<int64_t> expires_at;
  int64_t sent_at = 0;  // the client sets it
  SPACE_FIELDS(state, expires_at, sent_at)
};

// What a node knows of a sandbox, claimed or declared, without asking its VMM or its guest.
struct SandboxStatus {
  std::string id;
  std::string fleet;
  std::string state;  // as in MachineReport
  bool busy = false;  // its last goal is still being worked on
  std::optional<Failure> failure;
  int64_t generation = 0;
  int64_t asked_at = 0;  // when its last goal came, to the second
  Sizes sizes;
  std::optional<int> pid;
  std::string disk;
  // The rest are a claim's.
  int64_t expires_at = 0;
  std::string cold_reason;  // empty if it was warm, and else "pool_empty", "pool_upgrading" or "fork"
  std::string pool_id;      // empty once the node no longer has that pool
  SPACE_FIELDS(id, fleet, state, busy, failure, generation, asked_at, sizes, pid, disk, expires_at, cold_reason,
               pool_id)
};

// Of every fleet.
struct ClaimList {
  std::string node_id;
  std::vector<SandboxStatus> claims;  // sorted by id, without those that are ending
  SPACE_FIELDS(node_id, claims)
};

// A node's claims. Any thread may call it, and each call is safe to repeat.
class ClaimsClient {
 public:
  explicit ClaimsClient(http::Send send) : send_(std::move(send)) {}

  // These two return once the node has reached the goal, or has failed to: see the status's `failure`.
  // Throws "pool_not_found", "egress_not_allowed", "no_capacity", and "deleted" for an id that has just ended.
  SandboxStatus claim(const std::string& fleet, ClaimRequest request, const std::stop_token& stop) const;
  SandboxStatus change(const std::string& id, ClaimChange change, const std::stop_token& stop) const;
  // Throws "stale_goal" if the claim has passed that generation.
  void end(const std::string& fleet, const std::string& id, int64_t generation = kLastGeneration) const;

  // Of a declared sandbox too. Throws "not_found".
  SandboxStatus status(const std::string& id) const;
  ClaimList list() const;
  // The same as JSON that is not yet parsed. Nothing from an agent that is too old for claims.
  std::optional<std::string> list_text() const;
  // By the pool's id, of every fleet.
  std::map<std::string, PoolLevel> levels() const;

 private:
  SandboxStatus settled(http::Response response, const std::stop_token& stop) const;

  http::Send send_;
};

}  // namespace space::wire
