#include "planner/run/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "planner/report/inventory.hpp"
#include "planner/report/mends_report.hpp"
#include "planner/report/plan_report.hpp"
#include "planner/report/resource_report.hpp"
#include "providers/registry.hpp"

namespace space::planner {
namespace {

constexpr size_t kMendsInList = 10;

View view_of(const Json& json) { return {.text = json.dump_indented() + '\n'}; }

View whole_fleet(const FleetState& state, const Observed& observed, const std::string& installation, const Form& form) {
  if (form.format == "json") {
    Json resources = Json::array();
    for (const Record& record : state.records) resources.push_back(resource_json(record, observed));
    Json json = heading_json(state, installation);
    json.set("resources", std::move(resources));
    return view_of(json);
  }
  std::string text = heading_text(state, installation) + '\n';
  for (const Record& record : state.records) text += '\n' + resource_text(record, observed, form.style);
  return {.text = state.records.empty() ? text + "\nThe fleet holds nothing.\n" : text};
}

View one_resource(const Record& record, const Observed& observed, const Form& form) {
  if (form.format == "json") return view_of(resource_json(record, observed));
  return {.text = resource_text(record, observed, form.style)};
}

const Revision& revision_numbered(const std::vector<Revision>& revisions, int64_t number, const std::string& fleet) {
  const auto found = std::ranges::find(revisions, number, &Revision::number);
  if (found != revisions.end()) return *found;
  throw Error("not_found", fmt::format("fleet {} has no revision {}", fleet, number), "`space history` lists them");
}

std::vector<MendRecord> mends_toward(const Revision& revision, const std::vector<MendRecord>& all) {
  std::vector<MendRecord> mends;
  std::ranges::copy_if(all, std::back_inserter(mends),
                       [&](const auto& mend) { return mend.revision == revision.number; });
  return mends;
}

Json json_with_mends(const Revision& revision, const std::vector<MendRecord>& all) {
  Json json = revision_json(revision);
  if (const auto mends = mends_toward(revision, all); !mends.empty()) json.set("mends", to_json(mends));
  return json;
}

View all_revisions(std::vector<Revision> revisions, const std::vector<MendRecord>& mends, const std::string& fleet,
                   const Form& form) {
  std::ranges::reverse(revisions);
  if (form.format == "json") {
    Json all = Json::array();
    for (const Revision& revision : revisions) all.push_back(json_with_mends(revision, mends));
    return view_of(all);
  }
  if (revisions.empty()) return {.text = one_line(fmt::format("Fleet {} has never been applied.", fleet)) + '\n'};
  return {.table = revision_rows(revisions), .text = mends_text(mends, kMendsInList)};
}

View one_revision(const Revision& revision, std::optional<RecordedPlan> plan, const std::vector<MendRecord>& mends,
                  const Form& form) {
  if (form.format != "json") {
    return {.text = revision_text(revision, plan) + mends_text(mends_toward(revision, mends), mends.size())};
  }
  Json json = json_with_mends(revision, mends);
  json.set("plan", plan ? std::move(plan->report) : Json());
  return view_of(json);
}

View two_revisions(const Comparison& comparison, const Form& form) {
  if (form.format == "json") return view_of(comparison_json(comparison));
  const std::string text = comparison_text(comparison, form.style);
  if (comparison.between.empty()) return {.text = text};
  return {.table = revision_rows(comparison.between), .text = '\n' + text};
}

}  // namespace

View view_resources(ControlPlane& control, const std::string& fleet, const std::optional<std::string>& address,
                    const Form& form) {
  const FleetState state = control.database().read(fleet);
  const Record* record = address ? &record_named(state, *address) : nullptr;
  const Observed observed = refresh(state, control.nodes(), providers::builtin_kinds());
  View view =
      record != nullptr ? one_resource(*record, observed, form) : whole_fleet(state, observed, control.name(), form);
  view.warnings = warnings_of_silence(observed);
  return view;
}

View view_history(Database& database, const std::string& fleet, const std::vector<int64_t>& numbers, const Form& form) {
  const std::vector<Revision> revisions = read_revisions(database, fleet);
  const std::vector<MendRecord> mends = read_mends(database.session(), fleet);
  if (numbers.empty()) return all_revisions(revisions, mends, fleet, form);
  if (numbers.size() == 1) {
    const Revision& revision = revision_numbered(revisions, numbers[0], fleet);
    return one_revision(revision, read_recorded_plan(database, fleet, revision.number), mends, form);
  }
  for (const int64_t number : numbers) {
    if (number != 0) revision_numbered(revisions, number, fleet);
  }
  return two_revisions(compare_revisions(database, fleet, revisions, numbers[0], numbers[1]), form);
}

View view_fleets(const std::vector<FleetSummary>& fleets, const Form& form) {
  if (form.format == "json") {
    Json all = Json::array();
    for (const FleetSummary& fleet : fleets) all.push_back(fleet_json(fleet));
    return view_of(all);
  }
  if (fleets.empty()) return {.text = "No fleet has been applied.\n"};
  return {.table = fleet_rows(fleets)};
}

std::map<std::string, Output> masked(std::map<std::string, Output> outputs) {
  for (auto& [name, output] : outputs) {
    output.value = output.sensitive ? Json("(sensitive)") : providers::masked(std::move(output.value));
  }
  return outputs;
}

}  // namespace space::planner
