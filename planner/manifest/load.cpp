#include "planner/manifest/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/declarations.hpp"
#include "planner/manifest/fleet_files.hpp"
#include "planner/manifest/resources.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {

size_t Validation::errors() const {
  return static_cast<size_t>(std::ranges::count(diagnostics, Severity::kError, &Diagnostic::severity));
}

void Validation::throw_if_invalid() const {
  if (errors() == 0) return;
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.render() + "\n\n";
  text += has_more_errors ? fmt::format("The manifest has more errors than these {}.\n", errors())
                          : fmt::format("The manifest has {}.\n", counted(errors(), "error", "errors"));
  throw Error("invalid_manifest", std::move(text));
}

Validation validate_manifest(const fs::path& path, const providers::Registry& kinds, const LoadOptions& /*options*/) {
  FleetFiles files(path, kinds);
  const Declarations declarations = merge_documents(files, kinds);
  Validation validation{.manifest = {declarations.fleet, read_resources(declarations, files)},
                        .diagnostics = files.diagnostics().sorted(),
                        .has_more_errors = files.diagnostics().overflowed()};
  for (const Diagnostic& diagnostic : validation.diagnostics) {
    if (diagnostic.severity == Severity::kWarning) validation.manifest.warnings.push_back(diagnostic.render());
  }
  if (validation.errors() != 0) validation.manifest.resources.clear();
  return validation;
}

Manifest load_manifest(const fs::path& path, const providers::Registry& kinds, const LoadOptions& options) {
  Validation validation = validate_manifest(path, kinds, options);
  validation.throw_if_invalid();
  return std::move(validation.manifest);
}

std::string load_fleet_name(const fs::path& path) {
  // A file that names the fleet belongs to it whatever else it holds, so no kind need be known.
  FleetFiles files(path, providers::Registry());
  std::string name = read_fleet_name(files);
  if (!name.empty()) return name;
  Validation{.diagnostics = files.diagnostics().sorted()}.throw_if_invalid();
  throw Error("invalid_manifest", "error: the manifest has no \"fleet\"\n  help: space validate shows what is wrong\n");
}

}  // namespace space::planner
