#include "planner/report/review_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/report/names.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kExceptionsInLine = 3;

// In capitals if it is gained.
std::string names_of_exposures(const std::set<Exposure>& exposures, Direction direction) {
  constexpr std::array kLoud{"OPEN INTERNET", "RAW TCP", "TLS PASSTHROUGH", "ADDRESS RANGE"};
  constexpr std::array kQuiet{"open internet", "raw TCP", "TLS passthrough", "address range"};
  std::vector<std::string> names;
  names.reserve(exposures.size());
  for (const Exposure exposure : exposures) {
    names.emplace_back((direction == Direction::kGain ? kLoud : kQuiet).at(static_cast<size_t>(exposure)));
  }
  return join(names, ", ");
}

std::vector<std::string> as_written(std::vector<std::string> methods) {
  if (std::ranges::count(methods, "GET") != 0) std::erase(methods, "HEAD");
  return methods;
}

std::vector<std::string> exceptions_of(const Reach& reach) {
  std::vector<std::string> all = as_written(reach.passage.except_methods);
  for (const auto* more : {&reach.except, &reach.passage.except_paths, &reach.passage.except_ranges}) {
    all.insert(all.end(), more->begin(), more->end());
  }
  return all;
}

std::string destination_text(const Reach& reach) {
  const Passage& passage = reach.passage;
  std::vector<std::string> ports;
  ports.reserve(reach.ports.size());
  for (const uint16_t port : reach.ports) ports.push_back(std::to_string(port));
  std::string text = reach.exact ? "" : "at most ";
  if (!passage.methods.empty()) text += join(as_written(passage.methods), ",") + ' ';
  text += reach.host.empty() ? passage.range : reach.host + passage.path;
  if (!reach.host.empty() && !passage.range.empty()) text += " at " + passage.range;
  text += fmt::format(" on {} {}{}", ports.size() == 1 ? "port" : "ports", join(ports, ", "), handling_text(passage));
  const std::vector<std::string> except = exceptions_of(reach);
  if (except.empty()) return text;
  return text + ", except " + (except.size() <= kExceptionsInLine ? join(except, ", ") : "those below");
}

std::string cause_text(const Reach& reach, Direction direction) {
  const RuleAt& rule = reach.rule;
  const bool is_plain = rule.host == (reach.host.empty() ? reach.passage.range : reach.host);
  const std::string which = (is_plain ? "" : fmt::format(": {} {}", rule.effect, rule.text)) + in_brackets(rule.place);
  if (rule.effect == "deny") return fmt::format("denied by {}{}", rule.policy, which);
  if (direction == Direction::kLose) return fmt::format("was allowed by {}{}", rule.policy, which);
  return fmt::format("by {}{}{}", rule.policy, which,
                     reach.was_denied_by.empty() ? "" : ", no longer denied by " + reach.was_denied_by);
}

std::string exception_lines(const Reach& reach) {
  const std::vector<std::string> except = exceptions_of(reach);
  return except.size() <= kExceptionsInLine ? "" : wrapped_lines(except, "  ");
}

int64_t count_among(const Addresses& addresses, const FollowingClaims& claims) {
  int64_t count = 0;
  for (const providers::Address* address : addresses) {
    if (const auto found = claims.find(*address); found != claims.end()) count += found->second;
  }
  return count;
}

// Its predicate is the verb alone.
Entry entry_for(Direction direction, const Addresses& addresses, int64_t claims) {
  const bool gains = direction == Direction::kGain;
  const bool one = addresses.size() == 1;
  Entry entry = entry_about(gains ? "+" : "-", gains ? Colour::kGreen : Colour::kRed, addresses);
  const auto is_build = [](const providers::Address* address) { return address->kind == "template"; };
  if (std::ranges::all_of(addresses, is_build)) entry.subject.insert(0, one ? "the build of " : "the builds of ");
  if (claims > 0) entry.subject += fmt::format(" and {} {}", one ? "its" : "their", claims_text(claims));
  entry.predicate = fmt::format("{}{} ", name_of(direction), one && claims == 0 ? "s" : "");
  return entry;
}

// The first line has all that must not be missed, since a long plan in Markdown may show no more.
Entry access_entry(const AccessChange& change, int64_t claims) {
  Entry entry = entry_for(change.direction, change.addresses, claims);
  const Reach& first = change.reach.front();
  if (const std::set<Exposure> exposures = first.exposures(); !exposures.empty()) {
    entry.colour = Colour::kRed;
    entry.predicate += names_of_exposures(exposures, change.direction) + ": ";
  }
  const bool alone = change.reach.size() == 1;
  entry.predicate += alone ? one_line(destination_text(first)) : fmt::format("{} destinations", change.reach.size());
  std::set<std::string> credentials;
  for (const Reach& reach : change.reach) {
    if (!reach.passage.credential.empty()) credentials.insert(reach.passage.credential);
    const std::string cause = cause_text(reach, change.direction);
    entry.body +=
        entry_line(alone ? cause : fmt::format("{}; {}", destination_text(reach), cause)) + exception_lines(reach);
  }
  if (!alone && !credentials.empty()) {
    entry.predicate += one_line(", using " + join(std::vector(credentials.begin(), credentials.end()), ", "));
  }
  if (change.cut_off) {
    entry.predicate +=
        fmt::format(", and {} left with no network", change.addresses.size() == 1 && claims == 0 ? "is" : "are");
  }
  return entry;
}

std::string or_none(const std::string& text) { return text.empty() ? "(none)" : text; }

Entry limit_entry(const LimitChange& change, int64_t claims) {
  const auto shown = [](const Json& amount) {
    if (amount.is_null()) return std::string("(none)");
    return amount.is_string() ? amount.as_string() : amount.dump();
  };
  Entry entry = entry_for(change.direction, change.addresses, claims);
  entry.predicate +=
      fmt::format("room under limits.{}: {} -> {}", change.limit, shown(change.before), shown(change.after));
  return entry;
}

Entry credential_entry(const CredentialChange& change) {
  const std::string what = change.attribute == "from" ? "source" : change.attribute;
  return {.sign = "+",
          .colour = Colour::kGreen,
          .subject = one_line(change.address->text()),
          .predicate = one_line(fmt::format("gets a new {}: {} -> {}{}", what, or_none(change.before),
                                            or_none(change.after), in_brackets(change.place)))};
}

Entry storage_entry(const StorageChange& change) {
  Entry entry = entry_about("+", Colour::kGreen, change.addresses);
  entry.predicate = one_line(fmt::format("{} a new {}: {} -> {}", change.addresses.size() == 1 ? "gets" : "get",
                                         change.attribute, or_none(change.before), or_none(change.after)));
  return entry;
}

void add_operator_entry(const Review& review, bool widening, Entries& entries) {
  std::string body;
  for (const OperatorChange& change : review.operator_changes) {
    if (change.widens != widening) continue;
    body += entry_line(fmt::format("{} {}: {}", change.added ? "adds" : "drops", change.setting, change.value));
  }
  if (body.empty()) return;
  entries.push_back(
      {.sign = widening ? "+" : "~",
       .colour = widening ? Colour::kGreen : Colour::kYellow,
       .subject = "the operator's file",
       .predicate = widening ? "will change for every fleet, and may allow more" : "will change for every fleet",
       .body = std::move(body)});
}

}  // namespace

Entries access_entries(const Review& review, Direction direction, const FollowingClaims& claims) {
  Entries entries;
  add_operator_entry(review, direction == Direction::kGain, entries);
  for (const AccessChange& change : review.access) {
    if (change.direction == direction) entries.push_back(access_entry(change, count_among(change.addresses, claims)));
  }
  if (direction == Direction::kGain) {
    for (const CredentialChange& change : review.credential_changes) entries.push_back(credential_entry(change));
    for (const StorageChange& change : review.storage_changes) entries.push_back(storage_entry(change));
  }
  for (const LimitChange& change : review.limit_changes) {
    if (change.direction == direction) entries.push_back(limit_entry(change, count_among(change.addresses, claims)));
  }
  return entries;
}

std::string exposures_text(const Review& review) {
  const std::set<Exposure> exposures = review.exposures();
  return exposures.empty() ? "" : fmt::format(" It opens: {}.", names_of_exposures(exposures, Direction::kGain));
}

std::string handling_text(const Passage& passage) {
  std::string text;
  if (!passage.upstream.empty()) text += ", sent to " + passage.upstream;
  if (!passage.also_ranges.empty()) text += ", also at " + join(passage.also_ranges, " or ");
  if (!passage.ca.empty()) text += ", trusting the ca " + passage.ca;
  if (!passage.credential.empty()) text += ", with " + passage.credential;
  if (passage.as != policy::CredentialForm::kHeader) text += fmt::format(" as {}", name_of(passage.as));
  return text;
}

std::string ruling_text(const Ruling& ruling) {
  if (ruling.verdict == policy::Verdict::kUnlisted) return "no rule allows it";
  const RuleAt& rule = ruling.rule;
  const std::string_view refused = ruling.verdict == policy::Verdict::kDenied ? "denied" : "refused";
  return one_line(fmt::format("{} by {}: {} {}{}{}{}", ruling.allowed() ? "allowed" : refused, rule.policy, rule.effect,
                              rule.text, in_brackets(rule.place), ruling.detail.empty() ? "" : ", since ",
                              ruling.detail));
}

std::string in_brackets(const std::string& place) { return place.empty() ? "" : " (" + place + ")"; }

}  // namespace space::planner
