#include "tests/unit/fleet/reviewed.hpp"

#include <fmt/core.h>

#include "planner/report/names.hpp"
#include "providers/registry.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "tests/kit/applied.hpp"

namespace space::test {

planner::Manifest manifest_of(std::string_view text, const planner::LoadOptions& options) {
  std::string yaml = "version: 1\nfleet: test\n";
  if (text.find("templates:") == std::string_view::npos) yaml += "templates: {tiny: {from: {builtin: busybox}}}\n";
  if (text.starts_with('\n')) text.remove_prefix(1);
  const size_t indent = text.find_first_not_of(' ');
  for (const std::string_view line : split(text, '\n')) yaml.append(line.substr(std::min(indent, line.size()))) += '\n';
  const TemporaryFolder folder;
  write_file(folder.path() / "fleet.yaml", yaml);
  // From inside it, so that places do not name the folder.
  const fs::path start = fs::current_path();
  fs::current_path(folder.path());
  const planner::Validation validation = planner::validate_manifest(".", providers::builtin_kinds(), options);
  fs::current_path(start);
  validation.throw_if_invalid();
  return validation.manifest;
}

Reviewed::Reviewed(const planner::Manifest& before, planner::Manifest after)
    : manifest(std::move(after)),
      state{.fleet = "test", .revision = 41, .outputs = before.outputs, .checks = before.checks} {
  note_as_applied(before, 7, state, observed);
  plan_again();
}

void Reviewed::plan_again(const planner::PlanOptions& options) {
  plan = planner::make_plan(manifest, state, observed, providers::builtin_kinds(), options);
  context.review = planner::review_plan(plan, manifest, observed);
}

Lines Reviewed::access() const {
  Lines lines;
  for (const planner::AccessChange& change : review().access) {
    for (const planner::Reach& reach : change.reach) {
      Lines ports;
      for (const uint16_t port : reach.ports) ports.push_back(std::to_string(port));
      const planner::Passage& passage = reach.passage;
      std::string line = fmt::format("{} {} {}{}{}:{}{}", join(planner::names_of(change.addresses), " "),
                                     name_of(change.direction), join(passage.methods, ","),
                                     passage.methods.empty() ? "" : " ", reach.host, join(ports, ","), passage.path);
      const auto add = [&](std::string_view word, const Lines& items) {
        if (!items.empty() && !items.front().empty()) line += fmt::format(" {} {}", word, join(items, " "));
      };
      add("at", {passage.range});
      add("also", passage.also_ranges);
      for (const Lines& except : {passage.except_methods, reach.except, passage.except_paths, passage.except_ranges}) {
        add("except", except);
      }
      add("via", {passage.upstream});
      add("with", {passage.credential});
      if (passage.protocol != policy::Protocol::kHttp) add("by", {std::string(name_of(passage.protocol))});
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace space::test
