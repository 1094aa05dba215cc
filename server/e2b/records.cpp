#include "server/e2b/records.hpp"

#include <fmt/core.h>

#include "support/base/text.hpp"

namespace space::server::e2b {
namespace {

constexpr ptrdiff_t kOwnColumns = 4;

std::string select_records(std::string_view rest) {
  return fmt::format(R"(
    SELECT options, to_json(holders), (extract(epoch FROM pause_at) * 1000)::bigint,
           (extract(epoch FROM paused_at) * 1000)::bigint, claim.*
    FROM ({}) AS claim JOIN space.e2b_sandboxes AS own ON own.id = claim.id WHERE {})",
                     planner::select_claims("true"), rest);
}

Record record_of(const planner::Row& row) {
  return {.claim = planner::claim_of({row.begin() + kOwnColumns, row.end()}),
          .options = from_json<Options>(Json::parse(row[0])),
          .holders = from_json<std::vector<std::string>>(Json::parse(row[1])),
          .pause_at = parse_integer(row[2]),
          .paused_at = parse_integer(row[3])};
}

}  // namespace

Record find_record(const Context& context, const std::string& id) {
  static const std::string select = select_records("own.id = $1");
  // The database would refuse such text.
  if (printable(id) != id) throw_no_sandbox(id);
  const std::vector<planner::Row> rows = context.databases().run(select, {id});
  if (rows.empty()) throw_no_sandbox(id);
  return record_of(rows[0]);
}

Record find_record(const Context& context, const Caller& caller, const std::string& id) {
  Record record = find_record(context, id);
  if (!caller.sees_pool(record.claim.fleet, record.claim.pool)) throw_no_sandbox(id);
  return record;
}

std::vector<Record> list_records(const Context& context, const Caller& caller, const RecordFilter& filter) {
  static const std::string select = select_records(R"(
    ($1::jsonb = '[]' OR $1::jsonb ? fleet) AND ($2::jsonb = '[]' OR $2::jsonb ? address) AND labels @> $3::jsonb
    AND $4 IN ('', CASE WHEN state = 'paused' OR (paused_at IS NOT NULL AND state <> 'running')
                        THEN 'paused' ELSE 'running' END)
    AND $5 IN ('', options->>'template_name') AND extract(epoch FROM own.created_at) * 1000 >= $6::bigint
    AND coalesce((number - nullif($8, '')::bigint) * $7::bigint > 0, true)
    ORDER BY number * $7::bigint LIMIT $9::bigint)");
  std::vector<Record> records;
  for (const planner::Row& row : context.databases().run(
           select,
           {to_json(caller.fleets).dump(), to_json(caller.pools).dump(), to_json(filter.labels).dump(), filter.state,
            printable(filter.template_name), std::to_string(filter.started_after), filter.oldest_first ? "1" : "-1",
            filter.after ? std::to_string(*filter.after) : "", std::to_string(filter.limit)})) {
    records.push_back(record_of(row));
  }
  return records;
}

std::vector<Grant> list_grants(const Context& context) {
  constexpr const char* kSelect =
      "SELECT id, unnest(holders) FROM space.e2b_sandboxes JOIN space.claims USING (id) WHERE expires_at > now()";
  std::vector<Grant> grants;
  for (const planner::Row& row : context.databases().run(kSelect, {})) grants.push_back({row[0], row[1]});
  return grants;
}

void add_record(const Context& context, const Grant& grant, const Options& options) {
  constexpr const char* kInsert = R"(
    INSERT INTO space.e2b_sandboxes (id, holders, options) VALUES ($1, ARRAY[$2::text], $3)
    ON CONFLICT (id) DO NOTHING RETURNING set_config('synchronous_commit', 'off', true))";
  context.databases().run(kInsert, {grant.sandbox_id, grant.token_id, to_json(options).dump()});
}

void add_holder(const Context& context, const Grant& grant) {
  constexpr const char* kAdd = R"(
    UPDATE space.e2b_sandboxes SET holders = ($2::text || holders)[1:16] WHERE id = $1 AND $2::text <> ALL (holders))";
  context.databases().run(kAdd, {grant.sandbox_id, grant.token_id});
}

void forget_ended_records(const Context& context) {
  context.databases().run(
      "DELETE FROM space.e2b_sandboxes AS own WHERE NOT EXISTS (SELECT FROM space.claims WHERE id = own.id)", {});
}

}  // namespace space::server::e2b
