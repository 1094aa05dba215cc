#include <memory>

#include "cli/audit/collect.hpp"
#include "cli/audit/options.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "planner/audit/export.hpp"
#include "support/policy/event.hpp"

namespace space::cli {
namespace {

struct AuditOptions {
  planner::AuditFilter filter;
  std::string outcome = "any";
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::optional<std::string> limit;
  std::string format = "text";
};

std::vector<std::string> outcomes() {
  std::vector<std::string> names{"any", std::string(planner::kRefused)};
  for (const char* name : enum_names(policy::Outcome())) names.emplace_back(name);
  names.emplace_back(wire::kOmitted);
  return names;
}

int show_audit(const AuditOptions& options) {
  planner::AuditFilter filter = options.filter;
  filter.fleet = fleet_option(filter.fleet);
  if (options.outcome != "any") filter.outcome = options.outcome;
  filter.since = time_option("--since", options.since);
  filter.until = time_option("--until", options.until);
  filter.limit = limit_option(options.limit);

  ControlPlane control(Need::kObserve);
  collect_audit_to_read(control);
  planner::Export document(from_json<planner::ExportFormat>(options.format));
  planner::read_audit(control.database().session(), filter,
                      [&](std::span<const planner::AuditRow> rows) { print(document.add(rows)); });
  print(document.finish());
  if (document.empty() && options.format == "text") tell("No audit entry matches.");
  return 0;
}

}  // namespace

void add_audit(Command& root) {
  const auto options = std::make_shared<AuditOptions>();
  planner::AuditFilter& filter = options->filter;
  root.subcommand("audit", "List each use of a credential and each refusal, oldest first")
      .option("--fleet", filter.fleet, "Only this fleet's, instead of all")
      .option("--sandbox", filter.sandbox, "Only those of a sandbox, pool or template, by its address or id")
      .option("--credential", filter.credential, "Only those with this credential")
      .option("--host", filter.host, "Only those for this host, or below one as in *.example.com")
      .choice("--outcome", options->outcome, outcomes(), "Only those with this outcome")
      .option("--since", options->since, "From this time, such as 2h or 2026-03-02T09:00:00Z")
      .option("--until", options->until, "Before this time")
      .option("--limit", options->limit, "Only so many of the latest")
      .choice("--format", options->format, {"text", "json", "jsonl", "csv"}, "The form of the output")
      .action([options] { return show_audit(*options); });
}

}  // namespace space::cli
