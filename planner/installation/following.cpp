#include "planner/installation/following.hpp"

#include <map>
#include <set>

#include "providers/credential/credential.hpp"

namespace space::planner {
namespace {

bool is_credential(const providers::Address& address) { return address.kind == providers::kCredentialKind; }

// By each credential's old address. One that was imported under another has no move, and only its node knows.
std::map<std::string, const Record*> renamed_credentials(const Plan& plan, const Observed& observed) {
  std::map<std::string, const Record*> renamed;
  for (const Record& record : plan.state->records) {
    const wire::ResourceReport* seen = is_credential(record.address) ? observed.of(record).present : nullptr;
    if (seen != nullptr && seen->address != record.address.text() &&
        plan.state->find(providers::Address::parse(seen->address)) == nullptr) {
      renamed[seen->address] = &record;
    }
  }
  for (const Move& move : plan.moves) {
    const Record* record = is_credential(move.to) ? plan.state->find(move.to) : nullptr;
    if (record != nullptr) renamed[move.from.text()] = record;
  }
  return renamed;
}

}  // namespace

void follow_plan(Store& store, const Plan& plan, const Observed& observed) {
  const std::string& fleet = plan.state->fleet;
  std::map<std::string, std::string> leaving;  // by address: the id of the credential that leaves it
  const auto renamed = renamed_credentials(plan, observed);
  for (const StoredValue& value : stored_values(store.query(), fleet)) {
    const auto found = renamed.find(value.slot.name);
    if (found == renamed.end()) continue;
    store.copy(value.slot, found->second->address.text());
    leaving[value.slot.name] = found->second->id;
  }

  std::set<std::string> retired;
  for (const Change& change : plan.changes) {
    if (change.retired == nullptr) continue;
    retired.insert(change.retired->id);
    if (is_credential(change.address()) && find_resource(plan.desired, change.address()) == nullptr) {
      leaving[change.address().text()] = change.retired->id;
    }
  }

  for (const StoredValue& value : stored_values(store.query(), fleet)) {
    const Slot& slot = value.slot;
    if (slot.fleet.empty()) continue;
    const auto credential = leaving.find(slot.name);
    if (credential != leaving.end()) {
      store.let_go_with(slot, credential->second);
      continue;
    }
    store.let_go_with(slot, retired.contains(slot.holder) ? slot.holder : "");
    const providers::Resource* desired = find_resource(plan.desired, providers::Address::parse(slot.name));
    if (!value.source.empty() && desired != nullptr && desired->attributes["from"].find("vault") != nullptr) {
      store.unset(slot);
    }
  }
}

}  // namespace space::planner
