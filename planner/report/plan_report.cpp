#include "planner/report/plan_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/fleet/isolation.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr int kFormatVersion = 1;
constexpr size_t kStraysNamed = 3;

Warning strays_warning(const std::vector<Stray>& strays) {
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(strays.size(), kStraysNamed); ++index) names.push_back(strays[index].id);
  if (strays.size() > kStraysNamed) names.emplace_back("...");
  return {"strays",
          fmt::format("{} of this fleet, which state does not know, will be left alone: {}. See `space drift`.",
                      counted(strays.size(), "stray", "strays"), join(names, ", "))};
}

}  // namespace

std::vector<Warning> plan_warnings(const Plan& plan, const Observed& observed,
                                   const std::map<std::string, std::string>& accelerators) {
  std::vector<Warning> warnings;
  if (const auto& holder = plan.state->locked_by) {
    warnings.push_back(
        {"apply_in_progress",
         fmt::format("an apply by {} is in progress, so this plan may be out of date.", holder->text())});
  } else if (!plan.ahead.empty() && !plan.desired.empty()) {
    warnings.push_back({"node_ahead", fmt::format("a node is ahead of the database for {}, so apply will refuse.",
                                                  counted(plan.ahead.size(), "resource", "resources"))});
  }
  for (const auto& [node, reason] : observed.silent) {
    warnings.push_back(
        {"node_silent",
         fmt::format("node {} did not answer ({}), so its resources are taken as recorded.", node, reason)});
  }
  for (const auto& [node, report] : observed.reports) {
    const auto was_there = [&name = node](const Record& record) { return record.existed && record.node == name; };
    if (!report.resources.empty() || std::ranges::none_of(plan.state->records, was_there)) continue;
    warnings.push_back(
        {"node_empty",
         fmt::format("node {} has none of this fleet, although state says that it was applied there.", node)});
  }
  if (const auto strays = observed.strays(*plan.state); !strays.empty()) warnings.push_back(strays_warning(strays));
  if (const std::string refusal = isolation_refusal(plan, accelerators); !refusal.empty()) {
    warnings.push_back({"needs_kvm", refusal + ", so this plan cannot be applied."});
  }
  if (plan.targeted) {
    warnings.push_back({"targeted", "with `--target`, the rest of the fleet may still differ from its manifest."});
  }
  if (plan.desired.empty()) return warnings;
  for (const auto& [node, accelerator] : accelerators) {
    if (accelerator == "tcg") {
      warnings.push_back({"emulated", fmt::format("node {} emulates its VMs, and emulation is no security boundary. "
                                                  "Forbid that with `isolation: kvm`.",
                                                  node)});
    } else if (accelerator == "none") {
      warnings.push_back({"no_vms", fmt::format("node {} runs with SPACE_ACCEL=none, and boots nothing.", node)});
    }
  }
  return warnings;
}

std::string heading_text(const FleetState& state, const std::string& installation) {
  const std::string when = state.revision == 0 ? "(new)" : fmt::format("at revision {}", state.revision);
  return one_line(fmt::format("Fleet {} {}, on {}", state.fleet, when, installation));
}

Json heading_json(const FleetState& state, const std::string& installation) {
  const Json id = state.installation_id.empty() ? Json() : Json(state.installation_id);
  return Json::object({{"fleet", state.fleet},
                       {"format_version", kFormatVersion},
                       {"installation", Json::object({{"id", id}, {"name", installation}})},
                       {"revision", state.revision}});
}

}  // namespace space::planner
