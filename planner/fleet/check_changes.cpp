#include "planner/fleet/check_changes.hpp"

#include <algorithm>
#include <map>

#include "planner/fleet/checks.hpp"
#include "providers/sdk/selector.hpp"
#include "support/policy/url.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Selector;

// A check, parsed once.
struct Promise {
  explicit Promise(const Check& source) : check(&source) {
    for (const std::string& text : source.from) from.push_back(Selector::parse(text));
    if (!is_limit(source.type)) url = policy::Url::parse(source.url);
  }

  // Whether whatever passes this passes `old` too.
  bool is_as_strict_as(const Promise& old) const {
    if (check->type != old.check->type) return false;
    if (is_limit(check->type)) return check->limit <= old.check->limit;
    if (check->type == CheckType::kCannotReach) {
      return url.contains(old.url) && (check->method.empty() || check->method == old.check->method);
    }
    const auto method = [](const Check* of) { return of->method.empty() ? "GET" : of->method; };
    return url == old.url && method(check) == method(old.check);
  }

  bool counts(const Address& address) const {
    return std::ranges::any_of(from, [&](const Selector& selector) {
      return selector.matches(address) && is_checked(check->type, selector.kind(), address.kind);
    });
  }

  bool covers(const Selector& other) const {
    return std::ranges::any_of(from, [&](const Selector& selector) {
      return selector.covers(other) && (other.kind().empty() || is_checked(check->type, selector.kind(), other.kind()));
    });
  }

  const Check* check;
  std::vector<Selector> from;
  policy::Url url;
};

using Promises = std::vector<const Promise*>;

// A selector whose resources have all moved away is followed through those moves instead.
bool has_moved_away(const Selector& selector, const Plan& plan) {
  const auto starts_here = [&](const Move& move) { return selector.matches(move.from); };
  return std::ranges::any_of(plan.moves, starts_here) && selector.pick(plan.desired).empty();
}

bool cover_together(const Promises& heirs, const Promise& old, const Plan& plan) {
  const auto is_covered = [&](const Selector& selector) {
    return std::ranges::any_of(heirs, [&](const Promise* heir) { return heir->covers(selector); }) ||
           has_moved_away(selector, plan);
  };
  const auto is_followed = [&](const Move& move) {
    return !old.counts(move.from) ||
           std::ranges::any_of(heirs, [&](const Promise* heir) { return heir->counts(move.to); });
  };
  return !heirs.empty() && std::ranges::all_of(old.from, is_covered) && std::ranges::all_of(plan.moves, is_followed);
}

bool is_kept(const Promise& old, const std::vector<Promise>& promises, const Plan& plan) {
  Promises heirs;
  for (const Promise& promise : promises) {
    if (promise.is_as_strict_as(old)) heirs.push_back(&promise);
  }
  if (!is_limit(old.check->type)) return cover_together(heirs, old, plan);
  // Two limits on the parts let the whole grow past either.
  return std::ranges::any_of(heirs, [&](const Promise* heir) { return cover_together({heir}, old, plan); });
}

}  // namespace

std::vector<CheckChange> check_changes(const Plan& plan, const Manifest& manifest) {
  // A destroy reads no checks, and leaves nothing for them to guard.
  const bool destroys = manifest.resources.empty();
  if (destroys && plan.targeted) return {};
  // A targeted apply keeps the recorded checks, so only its moves can weaken one.
  const std::vector<Check>& checks = plan.targeted ? plan.state->checks : manifest.checks;

  std::map<std::string_view, CheckChange> by_name;
  for (const Check& check : plan.state->checks) by_name[check.name].before = &check;
  for (const Check& check : checks) by_name[check.name].after = &check;
  const std::vector<Promise> promises(checks.begin(), checks.end());

  std::vector<CheckChange> changes;
  for (auto [name, change] : by_name) {
    if (change.before == nullptr) {
      changes.push_back(change);
      continue;
    }
    const bool same = change.after != nullptr && *change.before == *change.after;
    if (same && plan.moves.empty()) continue;
    change.weakens = !destroys && !is_kept(Promise(*change.before), promises, plan);
    change.action = change.after == nullptr ? CheckAction::kRemove : CheckAction::kChange;
    if (same) change.action = CheckAction::kMoveOut;
    if (!same || change.weakens) changes.push_back(change);
  }
  return changes;
}

}  // namespace space::planner
