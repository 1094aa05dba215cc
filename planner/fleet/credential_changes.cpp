#include "planner/fleet/credential_changes.hpp"

#include "planner/fleet/policies.hpp"
#include "providers/credential/credential.hpp"
#include "providers/credential/source.hpp"
#include "support/policy/policy.hpp"

namespace space::planner {
namespace {

std::string text_in(const Json& value) { return value.is_null() ? "" : value.as_string(); }

void add_changes(const providers::Resource& credential, const Record* record, std::vector<CredentialChange>& changes) {
  const auto place = credential.places.find("from");
  const auto add = [&](const char* attribute, std::string before, std::string after) {
    changes.push_back({&credential.address, attribute, std::move(before), std::move(after),
                       place != credential.places.end() ? place->second : ""});
  };
  // An apply reads and stores the value, whether or not a rule uses it yet.
  std::string old_source = record != nullptr ? providers::describe_source(record->attributes["from"]) : "";
  std::string source = providers::describe_source(credential.attributes["from"]);
  if (!source.empty() && source != old_source) add("from", std::move(old_source), std::move(source));
  if (record == nullptr) return;

  // In another place of a request, a site may log or publish it, or take it for another account's.
  for (const char* attribute : {"header", "format", "user"}) {
    const Json& before = record->attributes[attribute];
    const Json& after = credential.attributes[attribute];
    if (before != after) add(attribute, text_in(before), text_in(after));
  }
  std::string old_rate = text_in(record->attributes["rate_limit"]);
  std::string rate = text_in(credential.attributes["rate_limit"]);
  if (!old_rate.empty() && (rate.empty() || lets_more_pass(policy::Rate::parse(rate), policy::Rate::parse(old_rate)))) {
    add("rate_limit", std::move(old_rate), std::move(rate));
  }
}

}  // namespace

std::vector<CredentialChange> credential_changes(const Plan& plan) {
  std::vector<CredentialChange> changes;
  for (const Change& change : plan.changes) {
    if (change.desired == nullptr || change.address().kind != providers::kCredentialKind) continue;
    const Record* record = plan.state->find(change.address());
    const bool stands = record != nullptr && record->existed && record->status != Status::kDeleting;
    add_changes(*change.desired, stands ? record : nullptr, changes);
  }
  return changes;
}

}  // namespace space::planner
