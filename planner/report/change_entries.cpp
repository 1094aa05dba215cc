#include "planner/report/change_entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "planner/report/attributes.hpp"
#include "planner/report/names.hpp"
#include "planner/report/plan_claims.hpp"
#include "support/base/text.hpp"
#include "support/base/utc.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Effect;

struct Wording {
  std::string_view sign;
  std::string_view outcome;
  Colour colour;
};

// In the order of Action.
constexpr std::array kWordings{Wording{"+", "created", Colour::kGreen},
                               Wording{"~", "updated in place", Colour::kYellow},
                               Wording{"-/+", "replaced", Colour::kRed}, Wording{"-", "deleted", Colour::kRed}};

struct Group {
  const Change* first = nullptr;
  std::string disks;
  std::string body;
  Addresses addresses;
  int64_t offered_until = INT64_MAX;
};

// "3d", "1h30m"
std::string period_text(int64_t seconds) {
  std::string text;
  for (const auto& [length, unit] :
       {std::pair(86'400, 'd'), std::pair(3600, 'h'), std::pair(60, 'm'), std::pair(1, 's')}) {
    if (seconds >= length) text += fmt::format("{}{}", seconds / length, unit);
    seconds %= length;
  }
  return text;
}

std::vector<AttributeLine> attribute_lines(const Change& change) {
  if (change.action == Action::kCreate) return list_attributes(change.desired->attributes);
  std::vector<AttributeLine> lines;
  for (const auto& [name, effect] : change.attributes) {
    for (auto& line : compare_attribute(name, change.before()->attributes[name], change.desired->attributes[name])) {
      if (effect == Effect::kReplace) line.note = "forces replacement";
      if (effect == Effect::kRestart && change.action == Action::kUpdate) {
        line.note = "forces a restart, on the same disk";
      }
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::string remark(std::string_view text, Style style) {
  return fmt::format("{}{}\n", kEntryIndent, style.paint(Colour::kYellow, "# " + one_line(text)));
}

std::string body_of(const Change& change, Style style) {
  std::string body;
  for (const Reason& reason : change.reasons) body += remark(reason.message, style);
  return body + attribute_text(attribute_lines(change), kEntryIndent, style);
}

// Cheaper than writing both bodies, of which a block may have 100,000.
bool have_one_body(const Change& left, const Change& right) {
  if (!std::ranges::equal(left.reasons, right.reasons, {}, &Reason::message, &Reason::message)) return false;
  if (left.action == Action::kDelete) return true;
  return left.desired->attributes == right.desired->attributes &&
         (left.action == Action::kCreate || left.before()->attributes == right.before()->attributes);
}

// What becomes of the old data, and of a pool's claims.
std::string disks_text(const Change& change, const Review& review) {
  std::string text = change.restores ? ", from its kept disk" : "";
  if (const auto claims = claims_in(change, review)) text += fmt::format(" ({})", claims->text());
  if (change.spares_retired) text += " (the old one stays while it is in use)";
  const auto kept = review.disk_kept_for.find(change.retired);
  if (kept == review.disk_kept_for.end()) return text;
  if (kept->second == 0) return text + " (its disk is not kept)";
  return fmt::format("{} (its disk is kept for {})", text, period_text(kept->second));
}

bool could_restore(const Change& change) { return change.disk && !change.restores; }

std::vector<Group> groups_of(const Plan& plan, const Review& review, Action action, Grouping grouping, Style style) {
  std::vector<Group> groups;
  std::map<std::string, size_t> open_groups;
  const Change* last = nullptr;
  size_t place = 0;
  for (const Change& change : plan.changes) {
    if (change.action != action) continue;
    if (last != nullptr && grouping == Grouping::kByBlock && !in_one_block(last->address(), change.address())) {
      open_groups.clear();
    }
    std::string disks = disks_text(change, review);
    if (open_groups.empty() || last->address().kind != change.address().kind || groups[place].disks != disks ||
        could_restore(*last) != could_restore(change) || !have_one_body(*last, change)) {
      std::string body = body_of(change, style);
      const std::string key = fmt::format("{} {} {}\n{}", change.address().kind, could_restore(change), disks, body);
      place = open_groups.try_emplace(key, groups.size()).first->second;
      if (place == groups.size()) groups.push_back({&change, std::move(disks), std::move(body)});
    }
    Group& group = groups[place];
    group.addresses.push_back(&change.address());
    if (could_restore(change)) group.offered_until = std::min(group.offered_until, change.disk->expires_at);
    last = &change;
  }
  return groups;
}

std::string offer_text(const Group& group) {
  const std::string first = group.addresses.front()->text();
  const std::string flag = "--restore " + (first.find('[') == std::string::npos ? first : shell_quoted(first));
  const std::string until = utc_text(group.offered_until);
  if (group.addresses.size() == 1)
    return fmt::format("an earlier disk is kept until {}: {} starts from it", until, flag);
  return fmt::format("each has an earlier disk, kept until {} or later: start from it as with {}", until, flag);
}

bool keeps_its_index(const Move& move) {
  return std::holds_alternative<int64_t>(move.to.key) && move.from.key == move.to.key;
}

std::string yaml_word(const Address& address) {
  const std::string text = address.text();
  return text.find('[') == std::string::npos ? text : printable(Json(text).dump());
}

Entry output_entry(const OutputChange& change, Style style) {
  const std::string name = one_line("output." + change.name);
  if (!change.after) return {"-", Colour::kRed, name, "will be removed"};
  const bool hidden = change.after->sensitive || (change.before && change.before->sensitive);
  const Json before = change.before ? change.before->value : Json();
  Entry entry = change.before ? Entry{"~", Colour::kYellow, name, "will change"}
                              : Entry{"+", Colour::kGreen, name, "will be set"};
  if (hidden) {
    entry.body = entry_line("value: (sensitive)");
  } else if (change.before) {
    entry.body = attribute_text(compare_attribute("value", before, change.after->value), kEntryIndent, style);
  } else {
    entry.body = attribute_text(list_attributes(Json::object({{"value", change.after->value}})), kEntryIndent, style);
  }
  return entry;
}

}  // namespace

Entries change_entries(const Plan& plan, const Review& review, Action action, Grouping grouping, Style style) {
  const Wording& wording = kWordings.at(static_cast<size_t>(action));
  Entries entries;
  for (const Group& group : groups_of(plan, review, action, grouping, style)) {
    Entry entry = entry_about(wording.sign, wording.colour, group.addresses);
    const size_t alike = group.addresses.size();
    entry.predicate = fmt::format("will be {}{}{}", wording.outcome, group.disks,
                                  alike > 1 && entry.names.empty() ? fmt::format(" ({} alike)", alike) : "");
    entry.body = (could_restore(*group.first) ? remark(offer_text(group), style) : "") + group.body;
    entries.push_back(std::move(entry));
  }
  if (const int64_t left = action == Action::kDelete ? poolless_claims_ending(plan, review) : 0; left > 0) {
    entries.push_back({wording.sign, wording.colour, claims_text(left), "whose pool is gone will end"});
  }
  return entries;
}

Entries move_entries(const Plan& plan) {
  Entries entries;
  for (auto move = plan.moves.begin(); move != plan.moves.end();) {
    const Move& first = *move;
    Addresses from;
    Addresses to;
    const auto continues = [&](const Move& next) {
      return keeps_its_index(first) && keeps_its_index(next) && in_one_block(first.from, next.from) &&
             in_one_block(first.to, next.to);
    };
    for (; move != plan.moves.end() && (from.empty() || continues(*move)); ++move) {
      from.push_back(&move->from);
      to.push_back(&move->to);
    }
    entries.push_back({">", Colour::kYellow, join(names_of(from), ", "), "moves to " + join(names_of(to), ", ")});
  }
  return entries;
}

Entries lifecycle_entries(const Plan& plan, Style style) {
  std::map<std::string, Addresses> by_body;
  for (const LifecycleChange& change : plan.lifecycle_changes) {
    const auto lines = compare_attribute("", lifecycle_json(change.before->lifecycle, change.before->depends_on),
                                         lifecycle_json(change.lifecycle, change.after->depends_on));
    by_body[attribute_text(lines, kEntryIndent, style)].push_back(&change.after->address);
  }
  Entries entries;
  for (const auto& [body, addresses] : by_body) {
    Entry& entry = entries.emplace_back(entry_about("~", Colour::kYellow, addresses));
    entry.predicate = "will get another lifecycle, in state alone";
    entry.body = body;
  }
  return entries;
}

Entries output_entries(const Plan& plan, Style style) {
  Entries entries;
  for (const OutputChange& change : plan.output_changes) entries.push_back(output_entry(change, style));
  if (plan.reconcile_changed) {
    entries.push_back({"~", Colour::kYellow, "reconcile",
                       plan.manifest->reconcile ? "will be turned on: servers mend drift without being asked"
                                                : "will be turned off: drift waits for an apply"});
  }
  return entries;
}

Entries protected_entries(const Plan& plan) {
  if (plan.protected_addresses.empty()) return {};
  Addresses addresses;
  for (const Address& address : plan.protected_addresses) addresses.push_back(&address);
  Entry entry = entry_about("!", Colour::kRed, addresses);
  entry.predicate = "cannot be deleted or replaced, because of prevent_destroy";
  entry.body = entry_line("to lift that, first apply lifecycle: {prevent_destroy: false}");
  return {entry};
}

std::string suggested_moves_yaml(const Plan& plan) {
  std::string yaml;
  for (const Move& move : plan.suggested_moves) {
    yaml += fmt::format("  - {{from: {}, to: {}}}\n", yaml_word(move.from), yaml_word(move.to));
  }
  return yaml;
}

Json lifecycle_json(const providers::Lifecycle& lifecycle, const std::vector<Address>& depends_on) {
  return Json::object({{"depends_on", to_json(depends_on)},
                       {"ignore_changes", to_json(lifecycle.ignore_changes)},
                       {"prevent_destroy", lifecycle.prevent_destroy.value_or(false)}});
}

}  // namespace space::planner
