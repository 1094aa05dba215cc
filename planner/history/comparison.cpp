#include "planner/history/comparison.hpp"

#include <algorithm>

namespace space::planner {
namespace {

using providers::Address;

// It deletes an old incarnation, and says nothing of the one that stands for the address.
bool is_leftover(const Json& change) {
  return std::ranges::any_of(change["reasons"].items(),
                             [](const Json& reason) { return reason["code"] == "leftover"; });
}

bool hides_a_change(const Json& change) {
  return std::ranges::any_of(change["changed"].items(), [&](const Json& attribute) {
    return change["before"][attribute.as_string()] == change["after"][attribute.as_string()];
  });
}

}  // namespace

void NetChanges::Trail::follow(const Json& change) {
  if (!std::exchange(is_known, true)) before = change["before"];
  after = change["after"];
  replaced = replaced || change["action"] == "replace" || change["action"] == "delete";
}

std::optional<Difference> NetChanges::Trail::difference(const std::string& name, bool backwards) const {
  Difference found{.name = name, .before = before, .after = after, .sensitive = sensitive};
  if (!first_name.empty() && first_name != name && !(is_known && before.is_null())) found.moved_from = first_name;
  if (backwards) {
    std::swap(found.before, found.after);
    if (found.moved_from) std::swap(found.name, *found.moved_from);
  }
  if (before.is_null() != after.is_null()) {
    found.action = found.before.is_null() ? "create" : "delete";
  } else if (!before.is_null() && (replaced || sensitive || before != after)) {
    found.action = replaced ? "replace" : "update";
  } else if (found.moved_from) {
    found.action = "move";
  } else {
    return std::nullopt;
  }
  return found;
}

void NetChanges::add(const Json& report) {
  move(report["moves"]);
  for (const Json& change : report["changes"].items()) {
    if (is_leftover(change)) continue;
    Trail& trail = resources_[from_json<Address>(change["address"])];
    trail.follow(change);
    trail.sensitive = trail.sensitive || hides_a_change(change);
  }
  for (const Json& change : report["output_changes"].items()) {
    Trail& trail = outputs_[change["name"].as_string()];
    trail.follow(change);
    trail.replaced = false;
    trail.sensitive = trail.sensitive || change["before"] == change["after"];
  }
}

// All leave before any arrives, since one may take another's address.
void NetChanges::move(const Json& moves) {
  std::vector<std::pair<Address, Trail>> moving;
  for (const Move& move : from_json<std::vector<Move>>(moves)) {
    auto left = resources_.extract(move.from);
    Trail& trail = moving.emplace_back(move.to, left ? std::move(left.mapped()) : Trail()).second;
    if (trail.first_name.empty()) trail.first_name = move.from.text();
  }
  for (auto& [address, trail] : moving) {
    if (auto old = resources_.extract(address)) displaced_.emplace_back(address, std::move(old.mapped()));
    resources_.emplace(address, std::move(trail));
  }
}

std::vector<Difference> NetChanges::resources(bool backwards) const {
  std::vector<Difference> all;
  const auto add_each = [&](const auto& trails) {
    for (const auto& [address, trail] : trails) {
      if (auto found = trail.difference(address.text(), backwards)) all.push_back(std::move(*found));
    }
  };
  add_each(displaced_);
  add_each(resources_);
  return all;
}

std::vector<Difference> NetChanges::outputs(bool backwards) const {
  std::vector<Difference> all;
  for (const auto& [name, trail] : outputs_) {
    if (auto found = trail.difference(name, backwards)) all.push_back(std::move(*found));
  }
  return all;
}

Comparison compare_revisions(Database& database, const std::string& fleet, const std::vector<Revision>& revisions,
                             int64_t from, int64_t to) {
  Comparison comparison{.from = from, .to = to};
  NetChanges net;
  for (const Revision& revision : revisions) {
    if (revision.number <= std::min(from, to) || revision.number > std::max(from, to)) continue;
    comparison.between.push_back(revision);
    const auto plan = read_recorded_plan(database, fleet, revision.number);
    if (plan) net.add(plan->report);
    if (!plan || revision.outcome != "complete") comparison.inexact.push_back(revision.number);
  }
  comparison.resources = net.resources(from > to);
  comparison.outputs = net.outputs(from > to);
  return comparison;
}

}  // namespace space::planner
