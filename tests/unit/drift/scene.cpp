#include "tests/unit/drift/scene.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/registry.hpp"

namespace space::test {
namespace {

std::string id_of(size_t index) { return fmt::format("id-{:05}", index); }

}  // namespace

Scene::Scene(std::string_view applied, const planner::LoadOptions& options) {
  edit(applied, options);
  state = {.fleet = manifest.fleet, .revision = 1, .outputs = manifest.outputs, .checks = manifest.checks};
  wire::NodeReport& held = observed.reports["local"];
  for (const providers::Resource& resource : manifest.resources) {
    planner::Record record{.id = id_of(state.records.size()),
                           .address = resource.address,
                           .attributes = resource.attributes,
                           .node = "local",
                           .generation = 1,
                           .status = planner::Status::kDone,
                           .existed = true,
                           .lifecycle = resource.lifecycle,
                           .depends_on = resource.depends_on};
    for (const auto& used : resource.uses) record.uses.push_back(id_of(planner::index_of(manifest.resources, used)));
    held.resources.push_back({resource.address.kind, record.id, resource.address.text(), 1});
    state.records.push_back(std::move(record));
  }
}

void Scene::edit(std::string_view text, const planner::LoadOptions& options) {
  write_file(
      folder_.path() / "fleet.yaml",
      fmt::format("  version: 1\n  fleet: test\n  templates: {{tiny: {{from: {{builtin: busybox}}}}}}\n  {}\n", text));
  manifest = planner::load_manifest(folder_.path(), providers::builtin_kinds(), options);
}

wire::ResourceReport& Scene::on_node(std::string_view address) {
  const auto found = std::ranges::find(node().resources, address, &wire::ResourceReport::address);
  REQUIRE(found != node().resources.end());
  return *found;
}

void Scene::silence_node() { observed = {.silent = {{"local", "its agent is not running"}}}; }

planner::DriftReport Scene::report() {
  drift_ = planner::find_drift(manifest, state, observed, providers::builtin_kinds());
  return {&drift_, &manifest, &state, "the test bench"};
}

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size())) ++count;
  return count;
}

}  // namespace space::test
