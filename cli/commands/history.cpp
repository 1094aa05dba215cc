#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/history_report.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

using planner::Revision;

struct HistoryOptions {
  std::optional<std::string> first;
  std::optional<std::string> second;
  std::optional<std::string> fleet;
  std::string format = "text";
};

std::vector<int64_t> numbers_in(const HistoryOptions& options) {
  std::vector<int64_t> numbers;
  for (const auto& text : {options.first, options.second}) {
    if (!text) continue;
    const int64_t number = parse_integer(*text).value_or(-1);
    if (number < 0) {
      throw Error("usage", in_quotes(*text) + " is not the number of a revision",
                  "`space history` lists them; name another fleet with -C DIR or --fleet NAME");
    }
    numbers.push_back(number);
  }
  return numbers;
}

const Revision& revision_numbered(const std::vector<Revision>& revisions, int64_t number, const std::string& fleet) {
  const auto found = std::ranges::find(revisions, number, &Revision::number);
  if (found != revisions.end()) return *found;
  throw Error("not_found", fmt::format("fleet {} has no revision {}", fleet, number), "`space history` lists them");
}

void list(std::vector<Revision> revisions, const std::string& fleet, bool as_json) {
  std::ranges::reverse(revisions);
  if (as_json) {
    Json all = Json::array();
    for (const Revision& revision : revisions) all.push_back(planner::revision_json(revision));
    print_json(all);
  } else {
    print(revisions.empty() ? planner::one_line(fmt::format("Fleet {} has never been applied.", fleet)) + '\n'
                            : table(planner::revision_rows(revisions)));
  }
}

void show(const Revision& revision, std::optional<planner::RecordedPlan> plan, bool as_json) {
  if (as_json) {
    Json json = planner::revision_json(revision);
    json.set("plan", plan ? std::move(plan->report) : Json());
    print_json(json);
  } else {
    print(planner::revision_text(revision, plan));
  }
}

void compare(const planner::Comparison& comparison, bool as_json) {
  if (as_json) {
    print_json(planner::comparison_json(comparison));
    return;
  }
  if (!comparison.between.empty()) print(table(planner::revision_rows(comparison.between)) + '\n');
  print(planner::comparison_text(comparison, stdout_style()));
}

int show_history(const HistoryOptions& options) {
  const std::vector<int64_t> numbers = numbers_in(options);
  const std::string fleet = options.fleet ? *options.fleet : planner::load_fleet_name(".");
  if (!providers::is_name(fleet)) {
    throw Error("usage", in_quotes(fleet) + " is not the name of a fleet", "`space fleet ls` lists them");
  }
  const bool as_json = options.format == "json";
  ControlPlane control(Need::kObserve);
  const std::vector<Revision> revisions = planner::read_revisions(control.database(), fleet);
  if (numbers.empty()) {
    list(revisions, fleet, as_json);
  } else if (numbers.size() == 1) {
    const Revision& revision = revision_numbered(revisions, numbers[0], fleet);
    show(revision, planner::read_recorded_plan(control.database(), fleet, revision.number), as_json);
  } else {
    for (const int64_t number : numbers) {
      if (number != 0) revision_numbered(revisions, number, fleet);
    }
    compare(planner::compare_revisions(control.database(), fleet, revisions, numbers[0], numbers[1]), as_json);
  }
  return 0;
}

}  // namespace

void add_history(Command& root) {
  const auto options = std::make_shared<HistoryOptions>();
  root.subcommand("history", "List the fleet's revisions, show one, or compare two")
      .option("A", options->first, "The revision to show, or to compare from")
      .option("B", options->second, "The revision to compare with")
      .option("--fleet", options->fleet, "A fleet's name, instead of this folder's")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .action([options] { return show_history(*options); });
}

}  // namespace space::cli
