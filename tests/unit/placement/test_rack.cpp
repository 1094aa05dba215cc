#include "tests/unit/placement/test_rack.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/apply/import.hpp"
#include "planner/manifest/load.hpp"
#include "planner/report/old_access.hpp"
#include "providers/registry.hpp"
#include "support/base/parallel.hpp"
#include "support/base/text.hpp"

namespace space::test {
namespace {

class DoneSteps final : public planner::ApplyListener {
 public:
  explicit DoneSteps(Lines& done) : done_(&done) {}

  void started(const planner::Step& /*step*/) override {}
  void progressed(const planner::Step& /*step*/, const std::string& /*line*/) override {}
  void finished(const planner::Step& step, const wire::Failure* failure) override {
    if (failure == nullptr) done_->push_back(step.text());
  }
  void caught_up() override {}

 private:
  Lines* done_;
};

std::string completed(std::string_view manifest) {
  std::string text = "version: 1\nfleet: test\n";
  if (manifest.find("templates:") == std::string_view::npos) {
    text += "templates: {tiny: {from: {builtin: busybox}, memory: 1GiB}}\n";
  }
  for (const std::string_view line : split(manifest, '\n')) text += fmt::format("{}\n", trim(line));
  return text;
}

}  // namespace

wire::NodeReport RackNode::report(const std::string& fleet) {
  wire::NodeReport report = fake.report(fleet);
  report.node = member.info;
  report.other_fleets = other_fleets;
  for (wire::ResourceReport& resource : report.resources) {
    if (resource.kind == "pool") resource.level = {.claimed = claims};
  }
  return report;
}

void RackNode::reach(const std::string& fleet, const wire::GoalBatch& batch,
                     const std::function<void(const wire::GoalEvent&)>& on_event, std::stop_token stop) {
  {
    const auto world = fake.world();
    if (world->silent) throw Error("unreachable", "connection refused");
    // A copy is sent again at its generation, which is sound only if it is the same goal.
    for (const wire::Goal& goal : batch.goals) {
      const auto known = world->resources.find(goal.id);
      if (known == world->resources.end() || known->second.generation != goal.generation) continue;
      if (known->second.spec == goal.spec) --known->second.generation;
    }
  }
  fake.reach(fleet, batch, on_event, std::move(stop));
}

void RackNode::upload(const std::string& digest, const std::filesystem::path& file, std::stop_token stop) {
  fake.upload(digest, file, std::move(stop));
}

wire::Goal RackNode::goal_at(std::string_view address) {
  const auto world = fake.world();
  const auto found =
      std::ranges::find_if(world->resources, [&](const auto& held) { return held.second.address == address; });
  REQUIRE(found != world->resources.end());
  return found->second;
}

Lines RackNode::addresses() {
  Lines lines;
  const auto world = fake.world();
  for (const auto& [id, goal] : world->resources) lines.push_back(goal.address);
  std::ranges::sort(lines);
  return lines;
}

Lines RackPlan::changes() const {
  Lines lines;
  for (const planner::Change& change : plan.changes) {
    const Lines nodes = change.desired != nullptr ? names_in(change.nodes) : change.retired->holders();
    lines.push_back(fmt::format("{} {} on {}", name_of(change.action), change.address().text(), join(nodes, ", ")));
  }
  return lines;
}

planner::PlanContext RackPlan::context() const {
  return {.installation = "the test bench",
          .warnings = planner::plan_warnings(plan, observed, {}),
          .review = planner::review_plan(plan, manifest, observed)};
}

std::string RackPlan::refusal() const {
  return error_of([&] { planner::require_placed(plan); }).cause();
}

RackNode& TestRack::add(const std::string& name, std::map<std::string, std::string> labels, Bytes memory) {
  RackNode& node = nodes[name];
  node.member = {.name = name, .id = name, .url = "https://" + name + ".test", .labels = std::move(labels)};
  node.member.info = {.id = name, .accelerator = "kvm", .store_free = Bytes::gib(50)};
  if (memory != Bytes()) node.member.info.capacity = {.cpus = 1000, .memory = memory, .disk = Bytes::gib(10'000)};
  return node;
}

planner::Nodes TestRack::reachable() {
  planner::Nodes all;
  for (auto& [name, node] : nodes) {
    if (node.member.standing != planner::Standing::kRemoved) all[name] = &node;
  }
  return all;
}

std::unique_ptr<RackPlan> TestRack::plan(std::string_view manifest, const planner::PlanOptions& options) {
  const providers::Registry& kinds = providers::builtin_kinds();
  auto planned = std::make_unique<RackPlan>();
  if (!manifest.empty()) {
    write_file(folder() / "fleet.yaml", completed(manifest));
    planned->manifest = planner::load_manifest(folder(), kinds);
  }
  planned->state = state.read();
  for (const auto& [name, node] : nodes) planned->state.members.push_back(node.member);
  planned->observed = refreshes ? planner::refresh(planned->state, reachable(), kinds)
                                : planner::without_refresh(planned->state, reachable());
  planned->plan = planner::make_plan(planned->manifest, planned->state, planned->observed, kinds, options);
  planner::place_plan(planned->plan, planned->observed, kinds, terms);
  return planned;
}

RackRun TestRack::apply(std::string_view manifest, const planner::PlanOptions& options) {
  const auto planned = plan(manifest, options);
  planner::require_placed(planned->plan);
  const std::vector<planner::Step> steps = planner::order_steps(planned->plan);
  RackRun run;
  DoneSteps listener(run.done);
  const planner::ApplyResult result =
      planner::run_steps(planned->plan, steps,
                         {.kinds = &providers::builtin_kinds(),
                          .state = &state,
                          .nodes = reachable(),
                          .listener = &listener,
                          .parallelism = parallelism,
                          .new_id = [&](std::string_view kind) { return fmt::format("{}-{:05}", kind, ++ids_); },
                          .silent = planned->observed.silent});
  for (const planner::FailedStep& failed : result.failed) run.failed.push_back(failed.step->text());
  for (const planner::Step* step : result.unfinished) run.unfinished.push_back(step->text());
  for (const Error& error : planner::errors_of_nodes(planned->plan, result)) run.errors.push_back(error.cause());
  check_sound();
  return run;
}

void TestRack::check_sound() {
  Lines breaches;
  std::set<std::string> sandboxes;
  for (const auto& [name, unused] : reachable()) {
    const auto world = nodes.at(name).fake.world();
    for (const std::string& breach : world->breaches) breaches.push_back(fmt::format("{}: {}", name, breach));
    for (const auto& [id, goal] : world->resources) {
      if (!state.rows.contains(id) || !state.rows.at(id).is_on(name)) {
        breaches.push_back(fmt::format("state does not know that {} has {}", name, id));
      } else if (const std::string address = state.rows.at(id).address.text();
                 goal.kind == "sandbox" && !sandboxes.insert(address).second) {
        breaches.push_back(address + " runs twice");
      }
    }
  }
  CAPTURE(breaches);
  REQUIRE(breaches.empty());
}

void TestRack::import(std::string_view manifest) {
  const auto planned = plan(manifest);
  const auto goal_of = [&](const planner::Stray& stray) {
    return nodes.at(stray.node).fake.world()->resources.at(stray.id);
  };
  state.write(planner::plan_import({}, planned->manifest, planned->state, planned->observed, providers::builtin_kinds(),
                                   goal_of)
                  .change);
}

planner::Record TestRack::record(std::string_view address) const {
  const planner::FleetState now = state.read();
  const planner::Record* found = now.find(providers::Address::parse(address));
  REQUIRE(found != nullptr);
  return *found;
}

Lines TestRack::nodes_with(std::string_view address) {
  Lines names;
  for (const auto& [name, unused] : reachable()) {
    if (std::ranges::count(nodes.at(name).addresses(), address) > 0) names.push_back(name);
  }
  return names;
}

Lines TestRack::warm_of(std::string_view pool) {
  Lines lines;
  for (const std::string& name : nodes_with(pool)) {
    lines.push_back(fmt::format("{}={}", name, nodes.at(name).goal_at(pool).spec["warm"].as_integer()));
  }
  return lines;
}

}  // namespace space::test
