#include "cli/audit/egress_suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "cli/audit/options.hpp"
#include "cli/fleet/collect_audit.hpp"
#include "cli/terminal.hpp"
#include "planner/audit/audit_log.hpp"
#include "planner/audit/suggestion.hpp"
#include "planner/fleet/policies.hpp"
#include "planner/installation/in_force.hpp"
#include "planner/report/inventory.hpp"
#include "planner/report/style.hpp"

namespace space::cli {
namespace {

constexpr size_t kMostRefusalsRead = 20'000;
constexpr size_t kLongestStem = 40;

// Of several instances, the first.
const planner::Record& user_named(const planner::FleetState& state, const std::string& name) {
  const auto found = std::ranges::find_if(state.records, [&](const planner::Record& record) {
    return planner::names_sandbox(name, record.id, record.address.text());
  });
  const planner::Record& record = found != state.records.end() ? *found : planner::record_named(state, name);
  if (planner::has_network(record.address.kind)) return record;
  throw Error("not_found", fmt::format("{} is not a sandbox, a pool or a template", record.address.text()),
              "`space ls --all` lists the sandboxes");
}

std::vector<policy::Policy> applied_policies(planner::Session& session, const planner::FleetState& state,
                                             const planner::Record& user) {
  policy::Policy operators;
  session.read([&](const planner::Query& query) { operators = planner::read_in_force(query).file.terms.policy; });
  planner::Policies known(state, {}, operators);
  std::vector<policy::Policy> policies;
  for (const planner::KnownPolicy* policy : known.named_by(user.attributes["egress"])) {
    policies.push_back(policy->rules);
  }
  return policies;
}

// An earlier suggestion may have been applied.
std::string unused_name(const planner::FleetState& state, const planner::Record& user) {
  const std::string stem = user.address.name.substr(0, kLongestStem) + "-suggested";
  std::string name = stem;
  for (int number = 2; state.find({.modules = user.address.modules, .kind = "egress", .name = name}) != nullptr;
       ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

}  // namespace

int suggest_egress(const SuggestOptions& options) {
  const planner::AuditFilter filter{
      .fleet = fleet_option(options.fleet) ? *options.fleet : planner::load_fleet_name("."),
      .sandbox = options.sandbox,
      .since = time_option("--since", options.since)};
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(*filter.fleet);
  const planner::Record& user = user_named(state, options.sandbox);
  const std::vector<policy::Policy> policies = applied_policies(control.database().session(), state, user);
  if (policies.empty()) {
    tell(planner::one_line(fmt::format(
        "warning: {} has no egress policy, so no gateway sees what it asks for; one that allows nothing will do",
        user.address.text())));
  }

  collect_audit_to_read(control);
  const auto refusals = planner::read_refusals(control.database().session(), filter, kMostRefusalsRead);
  if (refusals.size() == kMostRefusalsRead) {
    tell(fmt::format("warning: only the {} commonest refusals were read; narrow them with --since", kMostRefusalsRead));
  }
  print(
      planner::suggestion_yaml(planner::suggest_rules(refusals, policies), options.sandbox, unused_name(state, user)));
  return 0;
}

}  // namespace space::cli
