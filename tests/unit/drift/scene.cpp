#include "tests/unit/drift/scene.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/registry.hpp"
#include "tests/kit/applied.hpp"

namespace space::test {

Scene::Scene(std::string_view applied, const planner::LoadOptions& options) {
  edit(applied, options);
  state = {.fleet = manifest.fleet, .revision = 1, .outputs = manifest.outputs, .checks = manifest.checks};
  note_as_applied(manifest, 5, state, observed);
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
