#include "planner/installation/listing.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "planner/diff/lookup.hpp"
#include "planner/installation/in_force.hpp"
#include "providers/credential/credential.hpp"
#include "providers/credential/source.hpp"

namespace space::planner {
namespace {

std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

}  // namespace

std::vector<ListedValue> list_values(const FleetState& state, const std::vector<StoredValue>& stored,
                                     const OperatorFile& file) {
  std::map<Slot, ListedValue> slots;
  const RecordsById by_id = records_by_id(state);
  for (const StoredValue& value : stored) {
    const auto holder = by_id.find(value.slot.holder);
    slots[value.slot] = {
        .holder = unless_empty(holder == by_id.end() ? value.slot.holder : holder->second->address.text()),
        .status = value.revoked ? ValueStatus::kRevoked : ValueStatus::kSet,
        .source = unless_empty(value.source),
        .changed_at = value.changed_at,
        .changed_by = value.author};
  }
  for (const auto& [name, source] : file.secrets) {
    slots.try_emplace(installation_slot(name), ListedValue{.source = unless_empty(providers::describe_source(source))})
        .first->second.declared = true;
  }

  std::map<std::string, std::string> placeholders;
  for (const Record& record : state.records) {
    if (record.address.kind != providers::kCredentialKind || state.find(record.address) != &record) continue;
    const wire::CredentialSpec spec = providers::credential_of(record.address, record.attributes);
    placeholders[spec.use.name] = spec.use.placeholder;
    ListedValue unstored{.source = unless_empty(providers::describe_source(record.attributes["from"]))};
    const auto shared = wire::shared_name_of(file.terms, state.fleet, spec.use.name);
    if (shared && slots[installation_slot(*shared)].status == ValueStatus::kSet)
      unstored.status = ValueStatus::kInherited;
    if (spec.vault) unstored.status = ValueStatus::kVault;
    slots.try_emplace({.fleet = state.fleet, .name = spec.use.name}, std::move(unstored));
  }

  std::vector<ListedValue> listed;
  for (auto& [slot, value] : slots) {
    value.name = slot.name;
    value.scope = slot.scope;
    if (const auto found = placeholders.find(slot.name); found != placeholders.end()) {
      value.declared = true;
      value.placeholder = found->second;
    }
    listed.push_back(std::move(value));
  }
  std::ranges::sort(listed, {}, [](const ListedValue& value) {
    return std::tuple(value.scope != wire::Scope::kInstallation, value.name, value.scope, value.holder);
  });
  return listed;
}

}  // namespace space::planner
