// A move has five steps, each safe to repeat: PostgreSQL notes where the sandbox is going; the old node gives it up;
// the new one takes it; PostgreSQL names the new one as its holder; the old one forgets it. So at most one node can
// wake it, and the holder that PostgreSQL names always knows it, which keeps an apply from making it anew.
#include <fmt/core.h>

#include <optional>
#include <vector>

#include "planner/archives/record.hpp"
#include "planner/state/database.hpp"
#include "server/runtime/suspension.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::server {
namespace {

constexpr Duration kPatienceForLock = 60s;

std::optional<wire::Goal> find_goal(wire::AgentClient& node, const std::string& fleet, const std::string& id) {
  try {
    return node.goal_of(fleet, id);
  } catch (const Error& error) {
    if (error.code() != "not_found") throw;
    return std::nullopt;
  }
}

void reach(wire::AgentClient& node, const std::string& fleet, wire::Goal goal, const std::stop_token& stop) {
  std::optional<wire::Failure> failure;
  const auto note_failure = [&](const wire::GoalEvent& event) {
    if (event.done) failure = event.failure;
  };
  node.reach(fleet, {{std::move(goal)}}, note_failure, stop);
  if (failure) throw Error(failure->code, failure->cause, failure->remedy);
}

// With a `spec`, the node leaves the archives alone, and may take the sandbox again one day.
void delete_from(wire::AgentClient& node, const std::string& fleet, const std::string& id, Json spec,
                 const std::stop_token& stop) {
  const auto last = find_goal(node, fleet, id);
  if (!last) return;
  reach(node, fleet,
        {.kind = last->kind,
         .id = id,
         .address = last->address,
         .generation = last->generation,
         .absent = true,
         .spec = std::move(spec)},
        stop);
}

void require_welcome(Nodes& nodes, const Located& sandbox, const std::string& to) {
  const auto spec = from_json<wire::SandboxSpec>(
      wire::AgentClient(nodes.endpoint(sandbox.node)).goal_of(sandbox.fleet, sandbox.id).spec);
  if (spec.lasting.store_id.empty() || spec.lasting.key_id.empty()) {
    throw Error("cannot_move", fmt::format("{} uses its node's own store or key", sandbox.id),
                "give it a `store` and a `key` that both nodes can reach");
  }
  std::vector<std::string> needed = spec.claim ? std::vector{spec.claim->pool_id} : spec.machine.policies;
  needed.insert(needed.end(), {spec.lasting.store_id, spec.lasting.key_id});
  wire::AgentClient target(nodes.endpoint(to));
  for (const std::string& id : needed) {
    if (find_goal(target, sandbox.fleet, id)) continue;
    throw Error("cannot_move", fmt::format("node {} lacks {}, which {} uses", to, id, sandbox.id));
  }
}

// Holds the fleet's lock, so that neither an apply nor another server acts on the sandbox meanwhile.
class Move {
 public:
  Move(Databases& databases, Nodes& nodes, const std::string& fleet, std::string id, Duration patience)
      : nodes_(&nodes),
        fleet_(fleet),
        id_(std::move(id)),
        database_(databases.url()),
        locked_(database_, fleet, {patience}) {}

  void begin(const std::string& from, const std::string& to) {
    const auto begun =
        run("UPDATE space.archives SET moving_from = $2, moving_to = $3 "
            "WHERE id = $1 AND node = $2 AND (moving_to IS NULL OR moving_to = $3) RETURNING id",
            {id_, from, to});
    if (begun.empty()) throw Error("conflict", fmt::format("another move of {} came first", id_));
  }

  void finish(const std::stop_token& stop) {
    const auto rows =
        run("SELECT node, moving_from, moving_to FROM space.archives WHERE id = $1 AND moving_to IS NOT NULL", {id_});
    if (rows.empty()) return;
    const std::string& from = rows.front()[1];
    const std::string& to = rows.front()[2];
    wire::AgentClient old_node(nodes_->endpoint(from));
    wire::AgentClient new_node(nodes_->endpoint(to));
    if (run(fmt::format("SELECT 1 FROM {} holder WHERE id = $1", planner::kHolders), {id_}).empty()) {
      delete_from(new_node, fleet_, id_, {}, stop);
    } else if (rows.front()[0] == from) {
      wire::Goal goal = take_from(from);
      const int64_t generation = ++goal.generation;
      reach(new_node, fleet_, std::move(goal), stop);
      name_holder(to, new_node.info().id, generation);
    }
    delete_from(old_node, fleet_, id_, Json::object({{"moved_to", to}}), stop);
    end();
  }

 private:
  std::vector<planner::Row> run(const std::string& sql, const std::vector<std::string>& parameters) {
    std::vector<planner::Row> rows;
    locked_.write_locked([&](const planner::Query& query) { rows = query(sql, parameters); });
    return rows;
  }

  wire::Goal take_from(const std::string& node) {
    try {
      return wire::SuspensionClient(nodes_->sender(node)).give_up(id_);
    } catch (const Error& error) {
      // It has woken, and stays where it is.
      if (error.code() == "conflict") end();
      throw;
    }
  }

  void name_holder(const std::string& node, const std::string& node_id, int64_t generation) {
    locked_.write_locked([&](const planner::Query& query) {
      query("UPDATE space.resources SET node = $2, generation = greatest(generation, $3) WHERE id = $1",
            {id_, node, std::to_string(generation)});
      query("UPDATE space.claims SET node = $2, node_id = $3 WHERE id = $1", {id_, node, node_id});
      query("UPDATE space.archives SET node = $2, sequence = 0 WHERE id = $1", {id_, node});
    });
  }

  void end() { run("UPDATE space.archives SET moving_from = NULL, moving_to = NULL WHERE id = $1", {id_}); }

  Nodes* nodes_;
  std::string fleet_;
  std::string id_;
  planner::Database database_;
  planner::LockedFleet locked_;
};

}  // namespace

void move_sandbox(Databases& databases, Nodes& nodes, const Located& sandbox, const std::string& to,
                  const std::stop_token& stop) {
  if (to == sandbox.node) return;
  require_welcome(nodes, sandbox, to);
  suspend_sandbox(databases, nodes, sandbox, stop);
  Move move(databases, nodes, sandbox.fleet, sandbox.id, kPatienceForLock);
  move.begin(sandbox.node, to);
  move.finish(stop);
}

void finish_moves(Databases& databases, Nodes& nodes, const std::stop_token& stop) {
  for (const planner::Row& row :
       databases.run("SELECT id, fleet FROM space.archives WHERE moving_to IS NOT NULL", {})) {
    try {
      Move(databases, nodes, row[1], row[0], 0s).finish(stop);
    } catch (const Error& error) {
      if (error.code() != "fleet_locked") log::warning("the move of {} is not finished: {}", row[0], error.cause());
    }
  }
}

}  // namespace space::server
