#include "tests/unit/planner/test_fleet.hpp"

#include <fmt/core.h>

#include "planner/report/plan_report.hpp"
#include "providers/registry.hpp"
#include "support/base/text.hpp"

namespace space::test {
namespace {

class DoneSteps final : public planner::ApplyListener {
 public:
  explicit DoneSteps(std::function<void(const std::string&)> on_done) : on_done_(std::move(on_done)) {}

  void started(const planner::Step& /*step*/) override {}
  void progressed(const planner::Step& /*step*/, const std::string& /*line*/) override {}
  void finished(const planner::Step& step, const wire::Failure* failure) override {
    if (failure == nullptr) on_done_(step.text());
  }
  void caught_up() override {}

 private:
  std::function<void(const std::string&)> on_done_;
};

// Tests write each section on one line.
std::string completed(std::string_view manifest) {
  std::string text = "version: 1\nfleet: test\n";
  if (manifest.find("templates:") == std::string_view::npos) text += "templates: {tiny: {from: {builtin: busybox}}}\n";
  for (const std::string_view line : split(manifest, '\n')) text += fmt::format("{}\n", trim(line));
  return text;
}

Lines lines_of(const std::vector<planner::Move>& moves) {
  Lines lines;
  for (const planner::Move& move : moves) lines.push_back(move.from.text() + " -> " + move.to.text());
  return lines;
}

}  // namespace

Lines Planned::changes() const {
  Lines lines;
  for (const planner::Change& change : plan.changes) {
    lines.push_back(fmt::format("{} {}", name_of(change.action), change.address().text()));
  }
  return lines;
}

Lines Planned::moves() const { return lines_of(plan.moves); }

Lines Planned::suggested_moves() const { return lines_of(plan.suggested_moves); }

std::string Planned::text() const {
  return planner::plan_text(plan, {"the test bench", planner::plan_warnings(plan, observed, {})}, {});
}

std::unique_ptr<Planned> TestFleet::plan(std::string_view manifest, const planner::PlanOptions& options) {
  auto planned = std::make_unique<Planned>();
  if (!manifest.empty()) {
    write_file(folder() / "fleet.yaml", completed(manifest));
    planned->manifest = planner::load_manifest(folder(), providers::builtin_kinds());
  }
  planned->state = state.read();
  planned->observed = planner::refresh(planned->state, {{"local", &node}}, providers::builtin_kinds());
  planned->plan =
      planner::make_plan(planned->manifest, planned->state, planned->observed, providers::builtin_kinds(), options);
  return planned;
}

Run TestFleet::apply(std::string_view manifest, const planner::PlanOptions& options) {
  const auto planned = plan(manifest, options);
  const std::vector<planner::Step> steps = planner::order_steps(planned->plan);
  Run run;
  DoneSteps listener([&](const std::string& step) {
    run.done.push_back(step);
    if (on_done) on_done(step);
  });
  const planner::ApplyResult result =
      planner::run_steps(planned->plan, steps,
                         {.kinds = &providers::builtin_kinds(),
                          .state = &state,
                          .nodes = {{"local", &node}},
                          .node_for_new = "local",
                          .listener = &listener,
                          .parallelism = parallelism,
                          .stop = stop.get_token(),
                          .new_id = [&](std::string_view kind) { return fmt::format("{}-{:05}", kind, ++ids_); }});
  for (const planner::FailedStep& failed : result.failed) run.failed.push_back(failed.step->text());
  for (const planner::Step* step : result.unfinished) run.unfinished.push_back(step->text());
  const Lines breaches = node.world()->breaches;
  CAPTURE(breaches);
  CHECK(breaches.empty());
  return run;
}

planner::Import TestFleet::import(std::string_view manifest, const planner::ImportRequest& request) {
  const auto planned = plan(manifest);
  planner::Import import =
      planner::plan_import(request, planned->manifest, planned->state, planned->observed, providers::builtin_kinds(),
                           [&](const planner::Stray& stray) { return node.world()->resources.at(stray.id); });
  state.write(import.change);
  return import;
}

std::string TestFleet::id_of(std::string_view address) const {
  const planner::FleetState now = state.read();
  const planner::Record* record = now.find(providers::Address::parse(address));
  REQUIRE(record != nullptr);
  return record->id;
}

}  // namespace space::test
