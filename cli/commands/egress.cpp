#include <memory>

#include "cli/audit/egress_log.hpp"
#include "cli/audit/egress_suggest.hpp"
#include "cli/command.hpp"

namespace space::cli {

void add_egress(Command& root) {
  Command egress = root.subcommand("egress", "See what the gateway decided, and what would allow its refusals");

  const auto log = std::make_shared<EgressLogOptions>();
  egress.subcommand("log", "Show the gateway's latest decisions, oldest first")
      .option("ADDR", log->sandbox, "A sandbox, pool or template, by its address or id; without it, the whole fleet")
      .flag("-f,--follow", log->follow, "Go on showing new ones")
      .flag("--refused", log->refused, "Leave out what was allowed")
      .option("--limit", log->limit, "Begin with only so many of the latest")
      .option("--fleet", log->fleet, "A fleet's name, instead of this folder's")
      .choice("--format", log->format, {"text", "json", "jsonl"}, "The form of the output")
      .action([log] { return show_egress_log(*log); });

  const auto suggest = std::make_shared<SuggestOptions>();
  egress.subcommand("suggest", "Print the YAML that would allow what a sandbox was refused")
      .required("ADDR", suggest->sandbox, "A sandbox, a pool, or a template for its build")
      .option("--since", suggest->since, "Use the refusals from this time, such as 2h or 2026-03-02T09:00:00Z")
      .option("--fleet", suggest->fleet, "A fleet's name, instead of this folder's")
      .action([suggest] { return suggest_egress(*suggest); });
}

}  // namespace space::cli
