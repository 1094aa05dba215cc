#include "planner/fleet/capacity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/placement/room.hpp"
#include "providers/pool/pool.hpp"
#include "providers/roles.hpp"

namespace space::planner {
namespace {

void add(Room& total, const Room& more) { std::ranges::transform(total, more, total.begin(), capped_sum); }

Room need_of(const Json& attributes, int64_t machines) {
  const int64_t running = attributes["state"] == "stopped" || attributes["state"] == "suspended" ? 0 : machines;
  return {attributes["cpus"].as_integer() * running, bytes_in(attributes["memory"]) * running,
          bytes_in(attributes["disk"]) * machines};
}

Room need_of(std::string_view kind, const Json& attributes) {
  if (!providers::is_machine_kind(kind)) return {};
  return need_of(attributes, providers::is_pool_kind(kind) ? providers::warm_of(attributes).least : 1);
}

// One that failed to boot counts too: an earlier apply admitted it, and it must not block the next.
Room recorded_need(const FleetState& state) {
  Room total{};
  const Record* last = nullptr;
  for (const Record& record : state.records) {
    const bool stands = last == nullptr || last->address != record.address;
    if (stands && record.status != Status::kDeleting) add(total, need_of(record.address.kind, record.attributes));
    last = &record;
  }
  return total;
}

}  // namespace

std::string Demand::amount_text(int64_t amount) const {
  return name == "cpus" ? std::to_string(amount) : Bytes(amount).rounded();
}

Capacity capacity_of(const Plan& plan, const Observed& observed) {
  const Room before = recorded_need(*plan.state);
  Room after{};
  for (const providers::Resource& resource : plan.desired)
    add(after, need_of(resource.address.kind, resource.attributes));

  Room offered{};
  Room others{};
  bool is_limited = !observed.reports.empty();
  for (const auto& [name, reason] : observed.silent) {
    // The fleet's sandboxes there count, so its room does too.
    if (const Member* member = plan.state->member(name))
      add(offered, room_of(member->info.capacity.value_or(wire::Amounts())));
  }
  for (const auto& [name, report] : observed.reports) {
    is_limited = is_limited && report.node.capacity;
    add(offered, room_of(report.node.capacity.value_or(wire::Amounts())));
    add(others, room_of(report.other_fleets));
  }

  const auto demand = [&](std::string_view name, size_t at) {
    return Demand{
        name, before.at(at),  after.at(at), others.at(at), is_limited ? std::optional(offered.at(at)) : std::nullopt,
        0,    !plan.placement};
  };
  return {demand("cpus", 0), demand("memory", 1), demand("disk", 2)};
}

void add_claims(Capacity& capacity, const Plan& plan, const std::map<std::string, int64_t>& claims) {
  Room total{};
  for (const Record& record : plan.state->records) {
    if (claims.contains(record.id)) add(total, need_of(record.attributes, claims.at(record.id)));
  }
  for (size_t at = 0; at < capacity.size(); ++at) capacity.at(at).claimed = total.at(at);
}

std::string shortfall_text(const Demand& demand) {
  std::string others;
  if (demand.other_fleets != 0) others = ", of which other fleets need " + demand.amount_text(demand.other_fleets);
  if (demand.claimed != 0) {
    others += fmt::format("{} its claimed sandboxes need {}", others.empty() ? ", of which" : " and",
                          demand.amount_text(demand.claimed));
  }
  return fmt::format("the fleet would need {} {} (+{}), and its node has {}{}", demand.amount_text(demand.after),
                     demand.label(), demand.amount_text(demand.after - demand.before),
                     demand.amount_text(demand.capacity.value_or(0)), others);
}

int64_t bytes_in(const Json& size) { return static_cast<int64_t>(Bytes::parse(size.as_string()).count()); }

int64_t capped_sum(int64_t left, int64_t right) { return left + std::min(right, INT64_MAX - left); }

}  // namespace space::planner
