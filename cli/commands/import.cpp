#include "planner/apply/import.hpp"

#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/state/edit.hpp"
#include "cli/terminal.hpp"
#include "planner/diff/moves.hpp"
#include "providers/registry.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

struct ImportOptions {
  planner::ImportRequest request;
  planner::LoadOptions load;
  std::string lock_timeout = "0s";
};

void warn_of_the_undeclared(const std::vector<planner::Record>& imported, const planner::Manifest& manifest) {
  const planner::Destinations destinations(manifest);
  for (const planner::Record& record : imported) {
    if (destinations.of(record.address)) continue;
    tell(fmt::format("warning: the manifest has no {}, so the next apply would delete it",
                     planner::one_line(record.address.text())));
  }
}

int import_strays(const ImportOptions& options) {
  SecretGuard guard;
  const planner::Manifest manifest = guard.read(".", options.load);
  ControlPlane control(Need::kChange);
  StateEdit edit(control, manifest.fleet, options.lock_timeout);
  guard.admit(edit.state());
  const planner::Observed observed = planner::refresh(edit.state(), control.nodes(), providers::builtin_kinds());
  planner::require_every_node(observed);

  std::map<std::string, wire::AgentClient> agents;
  const auto goal_of = [&](const planner::Stray& stray) {
    return agents.try_emplace(stray.node, control.endpoint_of(stray.node))
        .first->second.goal_of(manifest.fleet, stray.id);
  };
  const planner::Import import =
      planner::plan_import(options.request, manifest, edit.state(), observed, providers::builtin_kinds(), goal_of);

  const std::vector<planner::Record>& imported = import.change.saved;
  std::string text;
  for (const planner::Record& record : imported) {
    text += fmt::format("Imported {} ({})\n", planner::one_line(record.address.text()), record.id);
  }
  if (imported.empty()) {
    text = "Nothing was imported.\n";
  } else {
    text += fmt::format("Import complete: {} adopted. This is revision {}.\n",
                        counted(imported.size(), "resource", "resources"), edit.commit("import", import.change));
  }
  print(text);
  warn_of_the_undeclared(imported, manifest);
  for (const Error& refusal : import.refusals) tell_error(refusal);
  return import.refusals.empty() ? 0 : 1;
}

}  // namespace

void add_import(Command& root) {
  const auto options = std::make_shared<ImportOptions>();
  Command import = root.subcommand("import", "Adopt strays: what a node holds and state does not know");
  import.option("ADDR", options->request.selector, "Which strays; with none, all that the manifest names")
      .option("ID", options->request.id, "The one stray that is to have that address")
      .option("--lock-timeout", options->lock_timeout, "How long to wait for the fleet's lock, such as 10m");
  declare_variable_options(import, options->load);
  import.action([options] { return import_strays(*options); });
}

}  // namespace space::cli
