#include "tests/unit/planner/fakes.hpp"

#include <algorithm>
#include <deque>

#include "support/base/error.hpp"

namespace space::test {
namespace {

Lines ids_named_by(const wire::Goal& goal) {
  const Json& spec = goal.spec["machine"].is_null() ? goal.spec : goal.spec["machine"];
  auto ids = from_json<Lines>(spec["policies"]);
  if (spec["template_id"].is_string()) ids.push_back(spec["template_id"].as_string());
  if (const Json& source = spec["recipe"]["source"]; source["type"] == "template")
    ids.push_back(source["name"].as_string());
  return ids;
}

void remove(FakeNode::World& world, const wire::Goal& goal) {
  if (world.resources.erase(goal.id) > 0 && goal.kind == "sandbox") {
    world.kept_disks.push_back({.id = goal.id, .address = goal.address, .deleted_at = std::ssize(world.kept_disks)});
  }
  world.tombstones.insert(goal.id);
  for (const auto& [id, user] : world.resources) {
    if (std::ranges::count(ids_named_by(user), goal.id) > 0) world.breaches.push_back(goal.id + " went before " + id);
  }
}

void put(FakeNode::World& world, const wire::Goal& goal) {
  if (world.tombstones.contains(goal.id)) world.breaches.push_back(goal.id + " came back after its delete");
  for (const std::string& id : ids_named_by(goal)) {
    if (!world.resources.contains(id)) world.breaches.push_back(goal.id + " came before " + id);
  }
  for (const auto& [id, other] : world.resources) {
    if (goal.kind == "sandbox" && other.address == goal.address && id != goal.id) {
      world.breaches.push_back(goal.address + " is doubled");
    }
  }
  world.resources[goal.id] = goal;
}

wire::GoalEvent pursue(FakeNode::World& world, const wire::Goal& goal) {
  const auto known = world.resources.find(goal.id);
  if (known != world.resources.end() && goal.generation <= known->second.generation) {
    world.breaches.push_back(goal.id + " did not get a higher generation");
  }
  if (world.failing.contains(goal.address)) {
    return {.id = goal.id, .done = true, .failure = wire::Failure{"broken", world.failure, "mend it"}};
  }
  world.faults.erase(goal.id);
  world.reached.push_back(goal);
  (goal.absent ? remove : put)(world, goal);
  return {.id = goal.id, .done = true};
}

}  // namespace

wire::NodeReport FakeNode::report(const std::string& /*fleet*/) {
  const auto world = world_.lock();
  if (world->silent) throw Error("unreachable", "connection refused");
  wire::NodeReport report{.node = {.id = world->id}, .kept_disks = world->kept_disks};
  for (const auto& [id, goal] : world->resources) {
    report.resources.push_back({.kind = goal.kind, .id = id, .address = goal.address, .generation = goal.generation});
    if (world->faults.contains(id)) report.resources.back().faults = {world->faults.at(id)};
  }
  return report;
}

void FakeNode::reach(const std::string& /*fleet*/, const wire::GoalBatch& batch,
                     const std::function<void(const wire::GoalEvent&)>& on_event, std::stop_token stop) {
  auto world = world_.lock();
  world->batches.push_back(batch.goals.size());
  world->in_flight += batch.goals.size();
  world->most_in_flight = std::max(world->most_in_flight, world->in_flight);
  bool lost = false;
  for (std::deque<wire::Goal> open(batch.goals.begin(), batch.goals.end()); !open.empty();) {
    const auto next = [&] {
      return std::ranges::find_if(open, [&](const wire::Goal& goal) { return !world->held.contains(goal.address); });
    };
    if (!released_.wait(world.hold(), stop, [&] { return next() != open.end(); })) throw Error("cancelled", "hung up");
    const wire::GoalEvent event = pursue(*world, *next());
    open.erase(next());
    --world->in_flight;
    lost = lost || world->replies_left == 0;
    if (lost) continue;
    --world->replies_left;
    on_event(event);
  }
  if (lost) throw Error("unreachable", "connection reset");
}

void FakeNode::upload(const std::string& /*digest*/, const std::filesystem::path& file, std::stop_token stop) {
  auto world = world_.lock();
  released_.wait(world.hold(), stop, [&] { return !world->held.contains("uploads"); });
  world->uploads.push_back(file.filename());
}

void FakeNode::release(const std::string& held) {
  world()->held.erase(held);
  released_.notify_all();
}

Lines FakeNode::contents() {
  const auto world = world_.lock();
  Lines lines;
  for (const auto& [id, goal] : world->resources) {
    std::string spec = goal.spec.dump();
    for (const std::string& used : ids_named_by(goal)) {
      const auto found = world->resources.find(used);
      spec.replace(spec.find(used), used.size(), found != world->resources.end() ? found->second.address : "nothing");
    }
    lines.push_back(goal.address + " " + spec);
  }
  std::ranges::sort(lines);
  return lines;
}

void FakeState::write(const planner::StateChange& change) {
  if (moments_left-- == 0) throw Error("killed", "killed before a commit");
  ++transactions;
  for (const planner::Record& record : change.saved) rows[record.id] = record;
  for (const std::string& id : change.removed) rows.erase(id);
  fleet_row.outputs = change.outputs.value_or(fleet_row.outputs);
  fleet_row.checks = change.checks.value_or(fleet_row.checks);
  fleet_row.node_ids = change.node_ids.value_or(fleet_row.node_ids);
  if (moments_left-- == 0) throw Error("killed", "killed after a commit");
}

planner::FleetState FakeState::read() const {
  planner::FleetState state = fleet_row;
  state.revision = rows.empty() ? 0 : 1;
  for (const auto& [id, record] : rows) state.records.push_back(record);
  std::ranges::sort(state.records, planner::comes_before);
  return state;
}

}  // namespace space::test
