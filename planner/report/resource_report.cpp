#include "planner/report/resource_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/archives/backup_text.hpp"
#include "planner/diff/plan.hpp"
#include "planner/report/attributes.hpp"
#include "planner/report/inventory.hpp"
#include "providers/roles.hpp"
#include "support/base/json_text.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kIndent = "    ";

bool is_pool(const Record& record) { return providers::is_pool_kind(record.address.kind); }

// A removed node holds nothing, but what has no other is still named after it.
std::vector<std::string> nodes_of(const Record& record, const Observed& observed) {
  std::vector<std::string> nodes = record.holders();
  if (!observed.is_homeless(record))
    std::erase_if(nodes, [&](const std::string& node) { return observed.removed.contains(node); });
  return nodes;
}

std::string copies_text(const Record& record, const Observed& observed) {
  std::string text;
  for (const auto& [node, copy] : record.copies) {
    if (observed.removed.contains(node)) continue;
    std::vector<std::string> facts;
    if (is_pool(record)) facts.push_back(copy.share.closed ? "no new claims" : fmt::format("{} warm", copy.share.warm));
    if (copy.generation < record.generation) facts.emplace_back("not confirmed");
    if (!facts.empty()) text += fmt::format("  on {}: {}\n", one_line(node), join(facts, ", "));
  }
  return text;
}

size_t ready_members(const wire::ResourceReport& pool) {
  return std::ranges::count(pool.machines, "ready", &wire::MachineReport::state);
}

std::string machine_text(const wire::MachineReport& machine) {
  std::string text = machine.state;
  if (machine.pid) text += fmt::format(", pid {}", *machine.pid);
  if (!machine.disk.empty()) text += ", disk " + machine.disk;
  return one_line(text);
}

std::string observed_text(const Record& record, const wire::ResourceReport& report, Style style) {
  std::string text;
  if (is_pool(record)) text += fmt::format("  ready: {}\n", ready_members(report));
  if (report.level && report.level->claimed > 0) text += fmt::format("  claimed: {}\n", report.level->claimed);
  if (report.backup) text += fmt::format("  backup: {}\n", backup_text(*report.backup));
  for (const wire::MachineReport& machine : report.machines) {
    text += fmt::format("  {}: {}\n", is_pool(record) ? "member " + one_line(machine.id) : "VM", machine_text(machine));
  }
  for (const wire::Fault& fault : report.faults) {
    text += fmt::format("  {} {}\n{}", style.paint(Colour::kRed, "fault:"), one_line(describe(fault)),
                        indented(fault.detail, kIndent));
  }
  return text;
}

std::string lifecycle_text(const Record& record) {
  std::string text = record.lifecycle.prevent_destroy.value_or(false) ? "  prevent_destroy: true\n" : "";
  if (!record.lifecycle.ignore_changes.empty()) {
    text += fmt::format("  ignore_changes: {}\n", one_line(join(record.lifecycle.ignore_changes, ", ")));
  }
  for (const providers::Address& earlier : record.depends_on) {
    text += fmt::format("  depends on: {}\n", one_line(earlier.text()));
  }
  return text;
}

}  // namespace

std::string resource_text(const Record& record, const Observed& observed, Style style) {
  const Sighting seen = observed.of(record);
  const std::vector<std::string> nodes = nodes_of(record, observed);
  std::string text =
      fmt::format("{}: {}\n  id: {} on node{} {}, generation {}, {}\n",
                  style.paint(Colour::kBold, one_line(record.address.text())), one_line(listed_state(record, seen)),
                  record.id, nodes.size() > 1 ? "s" : "", join(nodes, ", "), record.generation, name_of(record.status));
  text += copies_text(record, observed);
  if (seen.present != nullptr) text += observed_text(record, *seen.present, style);
  text += lifecycle_text(record);
  if (!record.failure.empty()) text += "  the last try failed:\n" + indented(record.failure, kIndent);
  return text + "  attributes:\n" +
         attribute_text(list_attributes(providers::masked(record.attributes)), kIndent, style);
}

Json resource_json(const Record& record, const Observed& observed) {
  const Sighting seen = observed.of(record);
  Json json = Json::object(
      {{"address", record.address.text()},
       {"attributes", providers::masked(record.attributes)},
       {"depends_on", to_json(record.depends_on)},
       {"failure", text_or_null(record.failure)},
       {"faults", seen.present != nullptr ? to_json(seen.present->faults) : Json::array()},
       {"generation", record.generation},
       {"id", record.id},
       {"kind", record.address.kind},
       {"lifecycle", Json::object({{"ignore_changes", to_json(record.lifecycle.ignore_changes)},
                                   {"prevent_destroy", record.lifecycle.prevent_destroy.value_or(false)}})},
       {"node", record.node},
       {"state", listed_state(record, seen)},
       {"status", name_of(record.status)},
       {"uses", to_json(record.uses)}});
  if (!record.copies.empty()) {
    json.set("copies", to_json(record.copies));
    json.set("nodes", to_json(nodes_of(record, observed)));
  }
  if (is_sandbox(record)) {
    const ListedSandbox sandbox = listed_sandbox(record, seen);
    json.set("backup", seen.present != nullptr && seen.present->backup ? backup_json(*seen.present->backup) : Json());
    json.set("disk", to_json(sandbox.disk));
    json.set("pid", to_json(sandbox.pid));
  } else if (is_pool(record)) {
    json.set("claimed", seen.present != nullptr && seen.present->level ? Json(seen.present->level->claimed) : Json());
    json.set("members", seen.present != nullptr ? to_json(seen.present->machines) : Json::array());
    json.set("ready", seen.present != nullptr ? Json(ready_members(*seen.present)) : Json());
  }
  return json;
}

}  // namespace space::planner
