#include "server/runtime/sandboxes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/audit/times.hpp"
#include "providers/sdk/address.hpp"
#include "server/runtime/claim_egress.hpp"
#include "server/runtime/suspension.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::server {
namespace {

constexpr Bytes kLargestEnvironment(128 << 10);
// The fleet's gateway gets a copy for each of the pool's rules that they narrow.
constexpr Bytes kMostOfPaths(64 << 10);

// One row if there is such a pool, whose last columns are null if it is full.
constexpr const char* kAdmit = R"(
  WITH pool AS (
    SELECT id, coalesce(nullif($8, ''), node) AS node, (attributes->>'max')::bigint AS most FROM space.resources
    WHERE fleet = $2 AND address = $3 AND existed AND status NOT IN ('deleting', 'superseded') LIMIT 1),
  made AS (
    INSERT INTO space.claims AS old (id, fleet, pool_id, pool, node, node_id, labels, egress, fork_of, expires_at)
    SELECT $1, $2, id, $3, node, coalesce((SELECT node_ids->>pool.node FROM space.fleets WHERE name = $2), ''),
           $4::jsonb, nullif($5, 'null')::json, $6, now() + $7::bigint * interval '1 second'
    FROM pool WHERE space.has_seat(id, most, $1)
    ON CONFLICT (id) DO UPDATE SET asked_at = now()
    RETURNING pool_id, node, number, created_at, expires_at)
  SELECT most, pool_id, made.node, number, (extract(epoch FROM created_at) * 1000)::bigint,
         (extract(epoch FROM expires_at) * 1000)::bigint
  FROM pool LEFT JOIN made ON true)";

// It does not wait for the disk: should it be lost, the janitor writes it again.
constexpr const char* kFollow = R"(
  UPDATE space.claims SET state = $2, cold_reason = $3, expires_at = to_timestamp($4::bigint / 1000.0)
  WHERE id = $1 RETURNING set_config('synchronous_commit', 'off', true))";

// Likewise.
constexpr const char* kForget =
    "DELETE FROM space.claims WHERE id = $1 RETURNING set_config('synchronous_commit', 'off', true)";

void check_environment(const wire::Environment& env) {
  size_t total = 0;
  for (const auto& [name, value] : env) {
    if (name.empty() || name.find('=') != std::string::npos || (name + value).find('\0') != std::string::npos) {
      throw Error("bad_request", "a variable of env has no name, a = in its name, or a NUL");
    }
    total += name.size() + value.size();
  }
  if (total <= kLargestEnvironment.count()) return;
  throw Error("too_large", "env is larger than the limit of " + kLargestEnvironment.text(),
              "write large values to a file of the sandbox");
}

void check_paths(const wire::Narrowing& egress) {
  size_t total = 0;
  for (const auto& rules : {egress.allow.value_or(std::vector<policy::Rule>()), egress.deny}) {
    for (const policy::Rule& rule : rules) {
      for (const policy::PathPattern& path : rule.paths) total += path.text().size();
    }
  }
  if (total <= kMostOfPaths.count()) return;
  throw Error("too_large", "the paths of egress are larger than the limit of " + kMostOfPaths.text(),
              "cover several with one that ends in /**");
}

void require_reached(const wire::SandboxStatus& status) {
  if (status.failure) throw Error(status.failure->code, status.failure->cause, status.failure->remedy);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json time_json(int64_t milliseconds) { return planner::format_time(milliseconds * 1000); }

}  // namespace

Json Sandbox::to_json() const {
  const planner::ClaimRow claim = place.claim.value_or(planner::ClaimRow());
  const auto narrowing = from_json<std::optional<wire::Narrowing>>(claim.egress);
  return Json::object({{"id", place.id},
                       {"fleet", place.fleet},
                       {"pool", text_or_null(place.pool)},
                       {"address", text_or_null(place.address)},
                       {"node", place.node},
                       {"state", state},
                       {"labels", space::to_json(claim.labels)},
                       {"egress", narrowing ? egress_json(*narrowing) : Json()},
                       {"warm", claim.cold_reason ? Json(claim.cold_reason->empty()) : Json()},
                       {"cold_reason", text_or_null(claim.cold_reason.value_or(""))},
                       {"fork_of", text_or_null(claim.fork_of)},
                       {"created_at", place.claim ? time_json(claim.created_at) : Json()},
                       {"expires_at", place.claim ? time_json(claim.expires_at) : Json()},
                       {"cpus", sizes ? Json(sizes->cpus) : Json()},
                       {"memory_bytes", sizes ? sizes->memory.to_json() : Json()},
                       {"disk_bytes", sizes ? sizes->disk.to_json() : Json()}});
}

Sandbox Sandboxes::create(const Caller& caller, const NewSandbox& wanted, const std::stop_token& stop) const {
  const std::string pool = pool_address(wanted.pool);
  if (!caller.sees_pool(wanted.fleet, pool)) {
    throw Error("forbidden",
                fmt::format("this token may not use {} of fleet {}", printable(pool), printable(wanted.fleet)));
  }
  check_environment(wanted.env);
  if (wanted.egress) check_paths(*wanted.egress);
  Located place = admit(wanted, pool);
  // If the node has made it after all, the janitor ends it for having no row, unless a retry comes first.
  Undo give_up_seat(
      [&] { databases_->run("DELETE FROM space.claims WHERE id = $1 AND cold_reason IS NULL", {place.id}); });
  const wire::SandboxStatus status = node_of(place).claim(place.fleet,
                                                          {.id = place.id,
                                                           .pool_id = place.claim->pool_id,
                                                           .env = wanted.env,
                                                           .egress = wanted.egress,
                                                           .expires_at = place.claim->expires_at,
                                                           .fork_of = wanted.fork_of,
                                                           .parent = wanted.parent,
                                                           .sizes = wanted.sizes},
                                                          stop);
  if (status.failure) end(place);
  require_reached(status);
  Sandbox made = follow(place, status);
  give_up_seat.commit();
  return made;
}

Sandbox Sandboxes::get(const Caller& caller, const std::string& id) const {
  Located place = locate(*databases_, caller, id);
  wire::SandboxStatus status;
  try {
    status = node_of(place).status(id);
  } catch (const Error& error) {
    const bool is_on_its_way = place.claim && !place.claim->cold_reason;
    if (error.code() != "not_found" || !is_on_its_way) throw;
    return {.place = std::move(place), .state = "starting"};
  }
  if (place.claim) {
    place.claim->cold_reason = status.cold_reason;
    place.claim->expires_at = status.expires_at;
  }
  return {.place = std::move(place), .state = std::move(status.state), .sizes = status.sizes};
}

std::optional<Sandbox> Sandboxes::find_declared(const Caller& caller, const std::string& fleet,
                                                const std::string& address) const {
  constexpr const char* kFind = R"(
    SELECT id FROM space.resources WHERE fleet = $1 AND address = $2 AND status NOT IN ('deleting', 'superseded')
    ORDER BY existed DESC LIMIT 1)";
  try {
    for (const planner::Row& row : databases_->run(kFind, {fleet, address})) return get(caller, row[0]);
  } catch (const Error& error) {
    if (error.code() != "not_found") throw;
  }
  return std::nullopt;
}

SandboxPage Sandboxes::list(const Caller& caller, const SandboxFilter& filter) const {
  static const std::string select = planner::select_claims(R"(
    number > $1::bigint AND $2 IN ('', fleet) AND $3 IN ('', address) AND labels @> $4::jsonb
    AND ($5::jsonb = '[]' OR $5::jsonb ? state)
    AND ($6::jsonb = '[]' OR $6::jsonb ? fleet) AND ($7::jsonb = '[]' OR $7::jsonb ? address)
    ORDER BY number LIMIT $8::bigint)");
  const std::optional<int64_t> after = filter.cursor.empty() ? 0 : parse_integer(filter.cursor);
  if (!after) throw Error("bad_request", "the cursor is not the `next` of a page");
  const std::vector<planner::Row> rows = databases_->run(
      select, {std::to_string(*after), filter.fleet, filter.pool.empty() ? "" : pool_address(filter.pool),
               to_json(filter.labels).dump(), to_json(filter.states).dump(), to_json(caller.fleets).dump(),
               to_json(caller.pools).dump(), std::to_string(filter.limit + 1)});
  SandboxPage page;
  for (const planner::Row& row : rows) {
    if (page.items.size() == filter.limit) {
      page.next = std::to_string(page.items.back().place.claim->number);
      break;
    }
    const planner::ClaimRow claim = planner::claim_of(row);
    page.items.push_back(
        {.place = {.id = claim.id, .fleet = claim.fleet, .pool = claim.pool, .node = claim.node, .claim = claim},
         .state = claim.state});
  }
  return page;
}

Sandbox Sandboxes::extend(const Caller& caller, const std::string& id, std::chrono::seconds ttl) const {
  // The row goes first, and only forward, so that a sandbox which lives on is never without its seat.
  constexpr const char* kHoldSeat = R"(
    UPDATE space.claims SET expires_at = greatest(expires_at, wanted)
    FROM (SELECT now() + $2::bigint * interval '1 second' AS wanted) AS asked
    WHERE id = $1 AND expires_at > now()
      AND (wanted <= expires_at OR EXISTS (SELECT 1 FROM space.resources AS pool WHERE pool.id = pool_id))
    RETURNING (extract(epoch FROM wanted) * 1000)::bigint)";
  const Located place = locate_claim(caller, id);
  const std::vector<planner::Row> held = databases_->run(kHoldSeat, {id, std::to_string(ttl.count())});
  if (held.empty()) {
    locate_claim(caller, id);  // it may have ended meanwhile
    // The plan that removed the pool has said when its claims end.
    throw Error("pool_removed", fmt::format("the pool of {} has been removed, so it cannot live longer", id),
                "copy out what you need before it ends, and claim from another pool");
  }
  return follow(place, node_of(place).change(id, {.expires_at = parse_integer(held[0][0])}, {}));
}

Sandbox Sandboxes::set_state(const Caller& caller, const std::string& id, wire::RunState state,
                             const std::stop_token& stop) const {
  const Located place = locate_claim(caller, id);
  const wire::SandboxStatus status = node_of(place).change(id, {.state = state}, stop);
  Sandbox changed = follow(place, status);
  require_reached(status);
  return changed;
}

Sandbox Sandboxes::resume(const Caller& caller, const std::string& id, const std::stop_token& stop) const {
  Sandbox resumed = set_state(caller, id, wire::RunState::kRunning, stop);
  if (resumed.state == "running") return resumed;
  wake_sandbox(*databases_, *nodes_, resumed.place, {}, stop);
  return follow(resumed.place, node_of(resumed.place).status(id));
}

void Sandboxes::remove(const Caller& caller, const std::string& id) const { end(locate_claim(caller, id)); }

wire::ClaimsClient Sandboxes::node_of(const Located& place) const {
  return wire::ClaimsClient(nodes_->sender(place.node));
}

Located Sandboxes::locate_claim(const Caller& caller, const std::string& id) const {
  Located place = locate(*databases_, caller, id);
  if (place.claim) return place;
  throw Error("declared", fmt::format("{} is declared in the manifest of fleet {}", place.address, place.fleet),
              "change it there, and apply");
}

Located Sandboxes::admit(const NewSandbox& wanted, const std::string& pool) const {
  planner::ClaimRow claim{.id = kClaimPrefix + wanted.change_id,
                          .fleet = wanted.fleet,
                          .pool = pool,
                          .labels = wanted.labels,
                          .egress = to_json(wanted.egress),
                          .fork_of = wanted.fork_of};
  const std::vector<planner::Row> rows =
      databases_->run(kAdmit, {claim.id, claim.fleet, pool, to_json(claim.labels).dump(), claim.egress.dump(),
                               claim.fork_of, std::to_string(wanted.ttl.count()), wanted.node});
  if (rows.empty()) {
    throw Error("pool_not_found", fmt::format("fleet {} has no {}", printable(claim.fleet), printable(pool)),
                "GET /v1/pools lists those that have been applied");
  }
  const planner::Row& row = rows.front();
  if (row[1].empty()) {
    throw Error("pool_full", fmt::format("{} is at its max of {}", printable(pool), row[0]),
                "try again once a sandbox has ended, or raise the pool's max");
  }
  claim.pool_id = row[1];
  claim.node = row[2];
  claim.number = parse_integer(row[3]).value();
  claim.created_at = parse_integer(row[4]).value();
  claim.expires_at = parse_integer(row[5]).value();
  return {.id = claim.id, .fleet = claim.fleet, .pool = pool, .node = claim.node, .claim = std::move(claim)};
}

void Sandboxes::end(const Located& place) const {
  node_of(place).end(place.fleet, place.id);
  databases_->run(kForget, {place.id});
}

Sandbox Sandboxes::follow(Located place, const wire::SandboxStatus& status) const {
  if (databases_->run(kFollow, {place.id, status.state, status.cold_reason, std::to_string(status.expires_at)})
          .empty()) {
    throw_no_sandbox(place.id);
  }
  place.claim->cold_reason = status.cold_reason;
  place.claim->expires_at = status.expires_at;
  return {.place = std::move(place), .state = status.state, .sizes = status.sizes};
}

std::string pool_address(const std::string& name_or_address) {
  const bool is_bare = providers::is_name(name_or_address.substr(0, name_or_address.find('[')));
  try {
    const auto address = providers::Address::parse(is_bare ? "pool." + name_or_address : name_or_address);
    if (address.kind == "pool") return address.text();
  } catch (const Error&) {
    // Ignored: the refusal below says what would do.
  }
  throw Error("bad_request", fmt::format("\"{}\" is not a pool's name or address", printable(name_or_address)),
              "write one such as agents or module.ci.pool.runners");
}

}  // namespace space::server
