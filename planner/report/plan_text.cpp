#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/report/attributes.hpp"
#include "planner/report/plan_report.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Effect;

constexpr std::string_view kIndent = "      ";

struct Wording {
  Action action;
  std::string_view sign;
  std::string_view outcome;
  Colour colour;
};

// What loses data comes first.
constexpr std::array kWordings{Wording{Action::kDelete, "  -", "deleted", Colour::kRed},
                               Wording{Action::kReplace, "-/+", "replaced", Colour::kRed},
                               Wording{Action::kUpdate, "  ~", "updated in place", Colour::kYellow},
                               Wording{Action::kCreate, "  +", "created", Colour::kGreen}};

// Instances of one block that change alike.
struct Group {
  std::vector<const Address*> addresses;
  std::string body;
};

std::vector<AttributeLine> attribute_lines(const Change& change) {
  if (change.action == Action::kCreate) return list_attributes(change.desired->attributes);
  std::vector<AttributeLine> lines;
  for (const auto& [name, effect] : change.attributes) {
    for (auto& line : compare_attribute(name, change.before()->attributes[name], change.desired->attributes[name])) {
      if (effect == Effect::kReplace) line.note = "forces replacement";
      if (effect == Effect::kRestart && change.action == Action::kUpdate)
        line.note = "forces a restart, on the same disk";
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::string body_of(const Change& change, Style style) {
  std::string body;
  for (const Reason& reason : change.reasons) {
    body += fmt::format("{}{}\n", kIndent, style.paint(Colour::kYellow, "# " + one_line(reason.message)));
  }
  return body + attribute_text(attribute_lines(change), kIndent, style);
}

bool counted_together(const Address& left, const Address& right) {
  return std::holds_alternative<int64_t>(left.key) && std::holds_alternative<int64_t>(right.key) &&
         std::tie(left.name, left.kind, left.modules) == std::tie(right.name, right.kind, right.modules);
}

std::vector<Group> groups_of(const Plan& plan, Action action, Style style) {
  std::vector<Group> groups;
  std::map<std::string, size_t> in_block;  // the current block's groups, by body
  const Address* last = nullptr;
  for (const Change& change : plan.changes) {
    if (change.action != action) continue;
    if (last != nullptr && !counted_together(*last, change.address())) in_block.clear();
    last = &change.address();
    const auto [place, is_new] = in_block.try_emplace(body_of(change, style), groups.size());
    if (is_new) groups.push_back({.body = place->first});
    groups[place->second].addresses.push_back(last);
  }
  return groups;
}

// sandbox.builder[0, 2..5]
std::string subject_of(const Group& group) {
  if (group.addresses.size() == 1) return printable(group.addresses.front()->text());
  const auto index = [&](size_t place) { return std::get<int64_t>(group.addresses[place]->key); };
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < group.addresses.size(); first = ++last) {
    while (last + 1 < group.addresses.size() && index(last + 1) == index(last) + 1) ++last;
    ranges.push_back(first == last ? std::to_string(index(first)) : fmt::format("{}..{}", index(first), index(last)));
  }
  Address block = *group.addresses.front();
  block.key = {};
  return fmt::format("{}[{}]", block.text(), join(ranges, ", "));
}

std::string verdict(const Plan& plan) {
  if (!plan.changes.empty()) {
    return fmt::format("Plan: {} to create, {} to update, {} to replace, {} to delete.", plan.count(Action::kCreate),
                       plan.count(Action::kUpdate), plan.count(Action::kReplace), plan.count(Action::kDelete));
  }
  return plan.desired.empty() ? "No changes. The fleet holds nothing." : "No changes. The fleet matches its manifest.";
}

}  // namespace

std::string plan_text(const Plan& plan, const PlanContext& context, Style style) {
  std::string text = heading_text(*plan.state, context.installation) + "\n\n";
  for (const Wording& wording : kWordings) {
    for (const Group& group : groups_of(plan, wording.action, style)) {
      const size_t alike = group.addresses.size();
      text += fmt::format("{} {} will be {}{}\n{}", style.paint(wording.colour, wording.sign),
                          style.paint(Colour::kBold, subject_of(group)), wording.outcome,
                          alike > 1 ? fmt::format(" ({} alike)", alike) : "", group.body);
    }
  }
  if (!plan.changes.empty()) text += '\n';
  for (const Warning& warning : context.warnings) {
    text += fmt::format("{} {}\n", style.paint(Colour::kYellow, "Warning:"), one_line(warning.message));
  }
  if (!context.warnings.empty()) text += '\n';
  return text + style.paint(Colour::kBold, verdict(plan)) + '\n';
}

}  // namespace space::planner
