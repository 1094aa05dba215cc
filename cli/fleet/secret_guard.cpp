#include "cli/fleet/secret_guard.hpp"

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"
#include "providers/sdk/sensitive.hpp"
#include "support/base/error.hpp"

namespace space::cli {
namespace {

using providers::kMarkerEdge;

// Unlike collect_fingerprints(), it copies nothing, which counts on a large state.
void refuse_markers_of(const planner::PlainVariables& plain, const Json& value) {
  if (value.is_array()) {
    for (const Json& item : value.items()) refuse_markers_of(plain, item);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.members()) refuse_markers_of(plain, member);
  } else if (value.is_string()) {
    const std::string_view text = value.as_string();
    bool opens = true;
    for (size_t at = text.find(kMarkerEdge); at != std::string_view::npos; at = text.find(kMarkerEdge, at + 1)) {
      if (!std::exchange(opens, !opens)) continue;
      const std::string_view rest = text.substr(at + kMarkerEdge.size());
      const std::string_view name = rest.substr(0, rest.find(':'));
      if (!plain.contains(name)) continue;
      throw Error(
          "was_sensitive", fmt::format("the variable {} is declared as plain, but state records it as sensitive", name),
          "restore `sensitive: true`, or give the plain variable a new name, so that the secret is not fed to it");
    }
  }
}

}  // namespace

planner::Manifest SecretGuard::read(const std::string& path, const planner::LoadOptions& options) {
  planner::Validation validation = planner::validate_manifest(path, providers::builtin_kinds(), options, plain_);
  validation.throw_if_invalid();
  warnings_ = std::move(validation.diagnostics);
  return std::move(validation.manifest);
}

void SecretGuard::admit(const planner::FleetState& state) const {
  if (!plain_.empty()) {
    for (const planner::Record& record : state.records) refuse_markers_of(plain_, record.attributes);
    for (const auto& [name, output] : state.outputs) refuse_markers_of(plain_, output.value);
  }
  for (const Diagnostic& warning : warnings_) tell(warning.render());
  annotate(warnings_);
}

}  // namespace space::cli
