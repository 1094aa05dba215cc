#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "cli/command.hpp"
#include "cli/state/edit.hpp"
#include "cli/terminal.hpp"
#include "planner/diff/lookup.hpp"
#include "planner/report/inventory.hpp"
#include "planner/report/resource_report.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

using planner::Record;

struct StateOptions {
  std::vector<std::string> selectors;
  std::string address;
  std::string format = "text";
  std::string lock_timeout = "0s";
  bool dry_run = false;
};

// In the order of state. Each text is a selector or an id, and must match something.
std::vector<const Record*> records_matching(const planner::FleetState& state, const std::vector<std::string>& texts) {
  const planner::RecordsById by_id = planner::records_by_id(state);
  std::vector<const providers::Address*> addresses;
  addresses.reserve(state.records.size());
  for (const Record& record : state.records) addresses.push_back(&record.address);
  std::set<const Record*> found;
  for (const std::string& text : texts) {
    if (const auto record = by_id.find(text); record != by_id.end()) {
      found.insert(record->second);
      continue;
    }
    for (const auto& address : planner::select_some(text, addresses, "the address", "in fleet " + state.fleet)) {
      for (const Record& record : planner::records_at(state, address)) found.insert(&record);
    }
  }
  return {found.begin(), found.end()};
}

int list_state(const StateOptions& options) {
  const std::string fleet = planner::load_fleet_name(".");
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(fleet);
  const bool wants_all = options.selectors.empty() && !state.records.empty();
  Json json = Json::array();
  std::string text;
  for (const Record* record : records_matching(state, wants_all ? std::vector<std::string>{"*"} : options.selectors)) {
    if (options.format == "json") {
      json.push_back(Json::object({{"address", record->address.text()},
                                   {"id", record->id},
                                   {"kind", record->address.kind},
                                   {"node", record->node},
                                   {"nodes", to_json(record->holders())},
                                   {"status", name_of(record->status)}}));
    } else if (state.find(record->address) == record) {
      text += planner::one_line(record->address.text()) + '\n';
    }
  }
  print(options.format == "json" ? json.dump_indented() + '\n' : text);
  return 0;
}

int show_state(const StateOptions& options) {
  const std::string fleet = planner::load_fleet_name(".");
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(fleet);
  const Record& record = planner::record_named(state, options.address);
  const planner::Observed observed = control.refresh_aloud(state);
  print(options.format == "json" ? planner::resource_json(record, observed).dump_indented() + '\n'
                                 : planner::resource_text(record, observed, stdout_style()));
  return 0;
}

int remove_from_state(const StateOptions& options) {
  if (options.selectors.empty()) throw Error("usage", "state rm needs an address", "`space state list` shows them");
  const std::string fleet = planner::load_fleet_name(".");
  ControlPlane control(Need::kObserve);
  StateEdit edit(control, fleet, options.lock_timeout);
  planner::StateChange change;
  std::string text;
  for (const Record* record : records_matching(edit.state(), options.selectors)) {
    change.removed.push_back(record->id);
    text += fmt::format("{} {} ({})\n", options.dry_run ? "Would remove" : "Removed",
                        planner::one_line(record->address.text()), record->id);
  }
  if (!options.dry_run) {
    text +=
        fmt::format("Nothing was deleted: the node keeps {}, which `space import` can adopt. This is revision {}.\n",
                    counted(change.removed.size(), "stray", "strays"), edit.commit("state rm", change));
  }
  print(text);
  return 0;
}

}  // namespace

void add_state(Command& root) {
  const auto options = std::make_shared<StateOptions>();
  Command state = root.subcommand("state", "Look at or mend what is recorded of the fleet");
  state.subcommand("list", "List the recorded addresses")
      .option("ADDR", options->selectors, "Only these resources or modules")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .action([options] { return list_state(*options); });
  state.subcommand("show", "Show one resource")
      .required("ADDR", options->address, "Its address or id")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .action([options] { return show_state(*options); });
  state.subcommand("rm", "Forget resources, and leave them running as strays")
      .option("ADDR", options->selectors, "Addresses or ids")
      .flag("--dry-run", options->dry_run, "Only say what it would forget")
      .option("--lock-timeout", options->lock_timeout, "How long to wait for the fleet's lock, such as 10m")
      .action([options] { return remove_from_state(*options); });
}

}  // namespace space::cli
