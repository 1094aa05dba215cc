#include "cli/fleet/plan_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/fleet/variable_options.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {

void declare_plan_options(Command& command, PlanRequest& request) {
  declare_variable_options(command, request.variables);
  command.option("--target", request.options.targets, "Only this resource or module, and what it needs");
  if (!request.destroy) {
    command.option("--replace", request.options.replace, "Replace this resource although it has not changed")
        .option("--restore", request.options.restore, "Start this sandbox from its kept disk: ADDR or ADDR=ID");
  }
  command.flag("--no-refresh", request.no_refresh, "Take the nodes to be as state says")
      .choice("--format", request.format, {"text", "json", "markdown"}, "The form of the plan")
      .option("--fail-on", request.fail_on, "Exit with 3 on any of: widen,destroy,replace,behind");
}

std::vector<planner::Gate> gates_of(const PlanRequest& request) {
  using planner::Gate;
  constexpr auto kNames = enum_names(Gate{});
  std::set<Gate> gates;
  for (const std::string& list : request.fail_on) {
    for (const std::string_view word : split(list, ',')) {
      const auto* found = std::ranges::find(kNames, trim(word));
      if (found == kNames.end()) {
        throw Error("usage", fmt::format("--fail-on does not know {}", in_quotes(word)),
                    "write any of widen,destroy,replace,behind");
      }
      gates.insert(static_cast<Gate>(found - kNames.begin()));
    }
  }
  return {gates.begin(), gates.end()};
}

}  // namespace space::cli
