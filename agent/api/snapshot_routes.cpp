#include "agent/api/snapshot_routes.hpp"

#include <fmt/core.h>

#include "agent/node/failure.hpp"
#include "agent/node/workers.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

using wire::Trigger;

constexpr size_t kMaxBody = 4096;
constexpr size_t kLongestName = 200;
constexpr size_t kMostOnDemand = 500;
constexpr Duration kHeartbeat = 10s;
constexpr Duration kTurnLimit = 30min;

bool is_listed(const wire::Snapshot& snapshot) { return snapshot.trigger != Trigger::kTransfer; }

class SnapshotRoutes {
 public:
  SnapshotRoutes(Node& node, Snapshots& snapshots, UseSandbox use)
      : node_(&node), snapshots_(&snapshots), use_(std::move(use)) {}

  Json take(http::Exchange& exchange, const Json& body) const {
    const auto request = from_json<wire::SnapshotRequest>(body);
    if (!wire::is_snapshot_id(request.id)) throw Error("bad_request", "that cannot be a snapshot's id");
    if (request.name.size() > kLongestName || printable(request.name) != request.name ||
        request.name.find_first_of("\n\t") != std::string::npos) {
      throw Error("bad_request",
                  fmt::format("a snapshot's name is one printable line of up to {} bytes", kLongestName));
    }
    in_turn(exchange, [&](Resource&, const Attempt& attempt) {
      if (const auto known = snapshots_->catalog().find(request.id)) {
        if (known->snapshot.sandbox_id == attempt.record.goal.id) return;
        throw Error("conflict", fmt::format("{} is another sandbox's snapshot", request.id));
      }
      const auto claim = from_json<wire::SandboxSpec>(attempt.record.goal.spec).claim;
      require_place(attempt.record.fleet, claim ? claim->pool_id : "");
      snapshots_->take(attempt, {.id = request.id, .kind = request.kind, .name = request.name});
    });
    return to_json(find(request.id));
  }

  Json restore(http::Exchange& exchange, const Json& body) const {
    const auto request = from_json<wire::RestoreRequest>(body);
    find(request.snapshot_id);  // so that a wrong id wakes nothing
    in_turn(exchange,
            [&](Resource& sandbox, const Attempt& attempt) { snapshots_->roll_back(sandbox, attempt, request); });
    return {};
  }

  Json list(http::Exchange& exchange, const Json& /*body*/) const {
    std::vector<wire::Snapshot> found =
        listed(exchange.query("fleet").value_or(""), exchange.query("sandbox").value_or(""));
    for (wire::Snapshot& snapshot : found) name_pool(snapshot);
    return to_json(found);
  }

  Json get(http::Exchange& exchange, const Json& /*body*/) const { return to_json(find(exchange.parameter("id"))); }

  Json remove(http::Exchange& exchange, const Json& /*body*/) const {
    snapshots_->remove(find(exchange.parameter("id")).id);
    return {};
  }

  Json remove_all(http::Exchange& exchange, const Json& /*body*/) const {
    const std::string fleet = exchange.parameter("fleet");
    if (fleet.empty()) throw Error("bad_request", "the fleet's name is empty");
    const std::vector<wire::Snapshot> doomed = listed(fleet, "");
    for (const wire::Snapshot& snapshot : doomed) snapshots_->remove(snapshot.id);
    return doomed.size();
  }

 private:
  // The pool may have been moved since. Once it is gone the snapshot is the fleet's, and no heir's to its address.
  void name_pool(wire::Snapshot& snapshot) const {
    const auto pool = node_->peek(snapshot.pool_id);
    snapshot.pool = pool && !pool->goal.absent ? pool->goal.address : "";
  }

  wire::Snapshot find(const std::string& id) const {
    auto note = snapshots_->catalog().find(id);
    if (!note || !is_listed(note->snapshot)) throw_no_snapshot(id);
    name_pool(note->snapshot);
    return note->snapshot;
  }

  std::vector<wire::Snapshot> listed(const std::string& fleet, const std::string& sandbox_id) const {
    return snapshots_->catalog().list([&](const wire::Snapshot& snapshot) {
      return is_listed(snapshot) && (fleet.empty() || snapshot.fleet == fleet) &&
             (sandbox_id.empty() || snapshot.sandbox_id == sandbox_id);
    });
  }

  // Each pool has its own allowance, so that one's callers cannot use up another's.
  void require_place(const std::string& fleet, const std::string& pool_id) const {
    const auto counts = [&](const wire::Snapshot& snapshot) {
      return snapshot.trigger == Trigger::kOnDemand && snapshot.fleet == fleet && snapshot.pool_id == pool_id;
    };
    if (snapshots_->catalog().list(counts).size() < kMostOnDemand) return;
    throw Error("too_many_snapshots",
                fmt::format("the {} have {} snapshots that were taken on demand, which is the most",
                            pool_id.empty() ? "fleet's declared sandboxes" : "pool's sandboxes", kMostOnDemand),
                "remove some with `space snapshot rm`");
  }

  void in_turn(http::Exchange& exchange, const std::function<void(Resource&, const Attempt&)>& work) const {
    const std::string id = exchange.parameter("id");
    const auto record = node_->find(id);
    if (!record || (record->goal.kind != "sandbox" && record->goal.kind != "claim")) {
      throw Error("not_found", fmt::format("this node has no sandbox {}", printable(id)), "`space ls` lists them");
    }
    const Deadline deadline(kTurnLimit, exchange.stop());
    use_(id, deadline);
    node_->perform(id, deadline, [&](Resource& sandbox, const Attempt& attempt) {
      if (const Json& phase = attempt.record.facts["suspension"]["phase"]; !phase.is_null() && phase != "awake") {
        throw Error("busy", "the sandbox is on its way to or from its store", "try again");
      }
      work(sandbox, attempt);
    });
  }

  Node* node_;
  Snapshots* snapshots_;
  UseSandbox use_;
};

// The work may take minutes, and goes on if the caller leaves.
void answer(http::Exchange& exchange, const std::function<Json()>& work) {
  exchange.begin_stream(200, "application/json");
  Json outcome = Json::object();
  {
    const std::jthread heartbeat = repeat_every(kHeartbeat, [&] { exchange.write("\n"); });
    outcome.set("failure", to_json(failure_of([&] { outcome.set("result", work()); })));
  }
  exchange.write(outcome.dump());
}

}  // namespace

void add_snapshot_routes(std::vector<http::Route>& routes, Node& node, Snapshots& snapshots, const UseSandbox& use) {
  const SnapshotRoutes all(node, snapshots, use);
  const auto add = [&](const char* method, const char* path, decltype(&SnapshotRoutes::take) handler) {
    routes.push_back({method, path, [all, handler](http::Exchange& exchange) {
                        const std::string text = exchange.read_body(kMaxBody);
                        const Json body = text.empty() ? Json() : Json::parse(text);
                        answer(exchange, [&] { return (all.*handler)(exchange, body); });
                      }});
  };
  add("POST", "/v1/sandboxes/{id}/snapshots", &SnapshotRoutes::take);
  add("POST", "/v1/sandboxes/{id}/restore", &SnapshotRoutes::restore);
  add("GET", "/v1/snapshots", &SnapshotRoutes::list);
  add("GET", "/v1/snapshots/{id}", &SnapshotRoutes::get);
  add("DELETE", "/v1/snapshots/{id}", &SnapshotRoutes::remove);
  add("DELETE", "/v1/fleets/{fleet}/snapshots", &SnapshotRoutes::remove_all);
}

}  // namespace space::agent
