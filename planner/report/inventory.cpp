#include "planner/report/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "agent/wire/claims.hpp"
#include "planner/diff/plan.hpp"
#include "planner/report/style.hpp"
#include "providers/roles.hpp"
#include "support/base/error.hpp"
#include "support/base/parallel.hpp"
#include "support/base/suggest.hpp"

namespace space::planner {
namespace {

ListedSandbox listed(const Record& record, const wire::MachineReport& machine) {
  return {.address = record.address.text(),
          .id = machine.id,
          .state = machine.state,
          .node = record.node,
          .pid = machine.pid,
          .disk = machine.disk.empty() ? std::nullopt : std::optional(machine.disk)};
}

void list_members(const Record& pool, const Observed& observed, std::vector<ListedSandbox>& sandboxes) {
  for (const std::string& node : pool.holders()) {
    const wire::ResourceReport* report = observed.on(node, pool.id).present;
    if (report == nullptr) continue;
    for (const wire::MachineReport& member : report->machines) sandboxes.emplace_back(listed(pool, member)).node = node;
  }
}

}  // namespace

bool is_sandbox(const Record& record) { return providers::is_sandbox_kind(record.address.kind); }

std::string listed_state(const Record& record, Sighting seen) {
  if (seen.present == nullptr && !seen.absent) return "unknown";
  if (record.status == Status::kDeleting) return "deleting";
  if (seen.present != nullptr && is_sandbox(record) && !seen.present->machines.empty()) {
    return seen.present->machines.front().state;
  }
  if (record.status == Status::kFailed) return "failed";
  if (seen.absent) return record.existed ? "missing" : "pending";
  if (seen.present->busy) return "busy";
  return seen.present->faults.empty() ? "ok" : "faulty";
}

ListedSandbox listed_sandbox(const Record& record, Sighting seen) {
  const bool has_machine = seen.present != nullptr && !seen.present->machines.empty();
  ListedSandbox sandbox = listed(record, has_machine ? seen.present->machines.front() : wire::MachineReport());
  sandbox.id = record.id;
  sandbox.state = listed_state(record, seen);
  return sandbox;
}

std::vector<ListedSandbox> list_sandboxes(const FleetState& state, const Observed& observed, bool with_pool_members) {
  std::vector<ListedSandbox> sandboxes;
  for (const Record& record : state.records) {
    const Sighting seen = observed.of(record);
    if (is_sandbox(record)) {
      sandboxes.push_back(listed_sandbox(record, seen));
    } else if (with_pool_members && providers::is_pool_kind(record.address.kind)) {
      list_members(record, observed, sandboxes);
    }
  }
  return sandboxes;
}

std::vector<ListedSandbox> list_claims(const std::vector<ClaimRow>& claims,
                                       const std::function<http::Send(const std::string& node)>& way_to) {
  std::map<std::string, std::optional<wire::ClaimList>> by_node;
  for (const ClaimRow& claim : claims) by_node.try_emplace(claim.node);
  allow_only_silence(on_each(
      names_in(by_node), [&](const std::string& node) { by_node.at(node) = wire::ClaimsClient(way_to(node)).list(); }));
  std::vector<ListedSandbox> sandboxes;
  for (const ClaimRow& claim : claims) {
    ListedSandbox sandbox{
        .address = claim.pool, .id = claim.id, .state = "unknown", .node = claim.node, .claimed = true};
    if (const auto& list = by_node.at(claim.node)) {
      const auto seen = std::ranges::lower_bound(list->claims, claim.id, {}, &wire::SandboxStatus::id);
      if (seen == list->claims.end() || seen->id != claim.id) continue;
      sandbox.state = seen->state;
      sandbox.pid = seen->pid;
      if (!seen->disk.empty()) sandbox.disk = seen->disk;
    }
    sandboxes.push_back(std::move(sandbox));
  }
  return sandboxes;
}

const Record& record_named(const FleetState& state, const std::string& address_or_id) {
  NearestSpelling nearest(address_or_id);
  std::optional<std::string> meant;
  for (const Record& record : state.records) {
    const std::string address = record.address.text();
    if (address == address_or_id || record.id == address_or_id) return record;
    nearest.consider(address);
    // The kind or the index may have been left out.
    const bool in_part = address.starts_with(address_or_id + '[') || record.address.name == address_or_id ||
                         address.ends_with('.' + address_or_id);
    if (in_part && (!meant || (is_sandbox(record) && !meant->starts_with("sandbox.")))) meant = address;
  }
  if (!meant) meant = nearest.best();
  const char* otherwise = state.records.empty() ? "the fleet holds nothing yet: run `space apply`"
                                                : "`space ls` and `space show` list what there is";
  throw Error("not_found", fmt::format("fleet {} has no {}", state.fleet, one_line(address_or_id)),
              meant ? fmt::format("did you mean {}?", *meant) : otherwise);
}

}  // namespace space::planner
