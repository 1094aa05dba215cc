#include "cli/installation/applying.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/audit/collector.hpp"
#include "cli/installation/sources.hpp"
#include "cli/terminal.hpp"
#include "planner/installation/following.hpp"
#include "planner/installation/in_force.hpp"
#include "planner/installation/operator_report.hpp"
#include "providers/credential/credential.hpp"
#include "providers/credential/source.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

using Lines = std::vector<std::string>;
using Stored = std::vector<planner::StoredValue>;

const planner::StoredValue* find_value(const Stored& stored, const planner::Slot& slot) {
  const auto found = std::ranges::lower_bound(stored, slot, {}, &planner::StoredValue::slot);
  return found != stored.end() && found->slot == slot ? &*found : nullptr;
}

bool has_value(const Stored& stored, const planner::Slot& slot) {
  const planner::StoredValue* value = find_value(stored, slot);
  return value != nullptr && !value->revoked;
}

bool has_values_of_fleet(const Stored& stored) { return !stored.empty() && !stored.back().slot.fleet.empty(); }

Stored read_stored(planner::Database& database, const std::string& fleet) {
  Stored stored;
  database.session().read([&](const planner::Query& query) { stored = planner::stored_values(query, fleet); });
  return stored;
}

std::string why_empty(const planner::StoredValue* value, const Json& source) {
  if (value != nullptr) return "it was revoked";
  return source.is_null() ? "none was set" : providers::describe_source(source) + " is absent";
}

void store_operator_file(planner::Store& store, const planner::OperatorFile& file, const std::vector<Sourced>& sourced,
                         Lines& news) {
  if (planner::put_in_force(store, file)) news.push_back(fmt::format("Stored the operator's file {}.", file.path));
  store_sourced(store, sourced, news);
  const Stored stored = planner::stored_values(store.query(), "");
  for (const auto& [name, source] : file.secrets) {
    const planner::Slot slot = planner::installation_slot(name);
    if (has_value(stored, slot)) continue;
    news.push_back(
        fmt::format("warning: the installation's {0} has no value: {1}. Give it one with `space credential "
                    "set --installation {0}`.",
                    name, why_empty(find_value(stored, slot), source)));
  }
}

// Or an apply that waited for approval would undo a denial that came meanwhile.
void check_still_in_force(const planner::Store& store, const OperatorView& view) {
  const Json now = planner::operator_json(planner::read_in_force(store.query()).file);
  if (now == planner::operator_json(view.in_force) || now == planner::operator_json(view.file)) return;
  throw Error("stale_plan", "the plan is stale: another operator's file has been put in force since it was made",
              "nothing was changed; review a new plan");
}

void warn_of_missing_values(const planner::Plan& plan, const planner::OperatorFile& file, const Stored& stored) {
  const std::string& fleet = plan.state->fleet;
  std::map<std::string, size_t> nearer;
  for (const planner::StoredValue& value : stored)
    nearer[value.slot.name] += !value.revoked && !value.slot.holder.empty();
  Lines warnings;
  for (const providers::Resource& resource : plan.desired) {
    if (resource.address.kind != providers::kCredentialKind) continue;
    const std::string name = resource.address.text();
    const Json& source = resource.attributes["from"];
    const bool is_from_vault = source.find("vault") != nullptr;
    const planner::StoredValue* own = find_value(stored, {.fleet = fleet, .name = name});
    const auto shared = wire::shared_name_of(file.terms, fleet, name);
    if (is_from_vault && own != nullptr) {
      warnings.push_back(
          fmt::format("warning: {0} is not read from Vault, since it was {1} by hand. `space credential "
                      "unset {0}` ends that.",
                      name, own->revoked ? "revoked" : "set"));
    }
    const bool is_inherited = own == nullptr && shared && has_value(stored, planner::installation_slot(*shared));
    if (is_from_vault || is_inherited || (own != nullptr && !own->revoked)) continue;
    warnings.push_back(fmt::format(
        "warning: {0} has no value{1}: {2}. Requests that need it are refused until `space credential set {0}`.", name,
        nearer[name] == 0 ? "" : ", except in " + counted(nearer[name], "pool or sandbox", "pools or sandboxes"),
        why_empty(own, source)));
  }
  tell_some(warnings);
}

// A new sandbox would take the fleet's value, which may open more than the old one's own did.
void warn_of_replaced_holders(const planner::Plan& plan, const Stored& stored) {
  std::multimap<std::string_view, std::string_view> names_by_holder;
  for (const planner::StoredValue& value : stored) names_by_holder.emplace(value.slot.holder, value.slot.name);
  Lines warnings;
  for (const planner::Change& change : plan.changes) {
    if (change.retired == nullptr || change.desired == nullptr) continue;
    for (auto [own, end] = names_by_holder.equal_range(change.retired->id); own != end; ++own) {
      warnings.push_back(fmt::format("warning: what was set or revoked of {} for {} does not pass to its replacement.",
                                     own->second, change.address().text()));
    }
  }
  tell_some(warnings);
}

// A fleet with no stored value need not fail over those of others, or for lack of their key.
void send_values(Delivery& delivery, const Stored& stored) {
  try {
    delivery.send_values();
  } catch (const Error& error) {
    if (has_values_of_fleet(stored)) throw;
    tell(fmt::format("warning: {}\n  help: {}", error.cause(), error.remedy()));
  }
}

}  // namespace

void before_goals(const Installation& installation, planner::Database& database, const planner::Plan& plan,
                  const planner::Observed& observed, const OperatorView& view, const fs::path& folder) {
  const planner::OperatorFile& file = view.file;
  planner::InForce in_force;
  database.session().read([&](const planner::Query& query) { in_force = planner::read_in_force(query); });
  const bool has_credentials = std::ranges::any_of(plan.desired, [](const providers::Resource& resource) {
    return resource.address.kind == providers::kCredentialKind;
  });
  if (!has_credentials && !in_force.was_ever_changed && file.path.empty()) return;
  if (has_credentials) start_collector(Home::find());

  // A file that came from the database is not stored again, and its sources are another machine's.
  const bool is_local = file.path == operator_path() && fs::exists(file.path);
  const std::vector<Sourced> of_operator = is_local ? read_operator_sources(file) : std::vector<Sourced>();
  const std::vector<Sourced> of_fleet = read_fleet_sources(plan, file, folder);
  Lines news;
  if (!is_local && file.path == operator_path()) {
    news.push_back(
        fmt::format("warning: the operator's file {} is gone, and what it said stays in force. To lift all "
                    "of it, write \"version: 1\" there.",
                    file.path));
  }
  Delivery delivery(installation, database);
  Stored stored;
  delivery.change([&](planner::Store& store) {
    if (is_local) {
      check_still_in_force(store, view);
      store_operator_file(store, file, of_operator, news);
    }
    planner::follow_plan(store, plan, observed);
    store_sourced(store, of_fleet, news);
    stored = planner::stored_values(store.query(), plan.state->fleet);
  });
  tell_some(news);
  delivery.send_operator();
  send_values(delivery, stored);
  warn_of_missing_values(plan, file, stored);
  warn_of_replaced_holders(plan, stored);
}

fs::path folder_of(const planner::SavedPlan& saved) {
  if (saved.origin.place.empty()) return planner::Checkout(".").root() / saved.origin.folder;
  std::error_code missing;
  return fs::is_directory(saved.files_below, missing) ? saved.files_below : ".";
}

void after_goals(const Installation& installation, planner::Database& database, const planner::Plan& plan) {
  const Stored stored = read_stored(database, plan.state->fleet);
  if (!has_values_of_fleet(stored)) return;
  Delivery delivery(installation, database);
  // Any change begins by dropping what has lost its resource.
  delivery.change([](planner::Store& /*store*/) {});
  delivery.send_values();
}

void apply_operator_file(Delivery& delivery, const planner::OperatorFile& file) {
  const std::vector<Sourced> sourced = read_operator_sources(file);
  Lines news;
  delivery.change([&](planner::Store& store) { store_operator_file(store, file, sourced, news); });
  tell_some(news);
  delivery.send_all();
}

}  // namespace space::cli
