#include "planner/audit/audit_log.hpp"

#include <fmt/core.h>

#include <utility>

#include "planner/audit/times.hpp"
#include "planner/state/migrations.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// The key makes a repeat harmless. It holds the time, so that a node restored from a backup loses nothing to the
// numbers that it gives again.
constexpr const char* kInsert =
    "INSERT INTO space.audit SELECT * FROM json_populate_recordset(NULL::space.audit, $1::json) ON CONFLICT DO NOTHING";

// The node forgets the entries next, so here they must last through a crash, whatever the server's default.
constexpr const char* kWaitForDisk =
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

// Two commits at once must not wait for each other's deletions.
constexpr const char* kDeleteOld = R"(
  DELETE FROM space.audit WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM space.audit WHERE time < now() - make_interval(days => $1::integer)
    LIMIT 100000 FOR UPDATE SKIP LOCKED)))";

constexpr std::string_view kDecision = "protocol, host, port, method, path, outcome, policy, rule, credential, reason";

int64_t number_in(const std::string& text) { return parse_integer(text).value(); }

// From a row that starts with kDecision and a count.
wire::AuditEntry entry_in(const Row& row) {
  return {.protocol = row[0],
          .host = row[1],
          .port = static_cast<uint16_t>(number_in(row[2])),
          .method = row[3],
          .path = row[4],
          .outcome = row[5],
          .policy = row[6],
          .rule = row[7],
          .credential = row[8],
          .reason = row[9],
          .count = number_in(row[10])};
}

constexpr std::string_view kOtherColumns =
    "count, (extract(epoch FROM time) * 1000000)::bigint, sandbox_id, address, fleet, node, journal, number";

AuditRow audit_row_in(const Row& row) {
  AuditRow read{
      .fleet = row[14], .node = row[15], .journal = row[16], .number = number_in(row[17]), .entry = entry_in(row)};
  read.entry.time = number_in(row[11]);
  read.entry.sandbox_id = row[12];
  read.entry.address = row[13];
  return read;
}

// A database that this release has not written yet lacks it.
bool has_audit_table(const Query& query) {
  return has_tables(query) &&
         !query("SELECT 1 FROM pg_tables WHERE schemaname = 'space' AND tablename = 'audit'", {}).empty();
}

struct Condition {
  // In `test`, {0} is the value.
  void add(std::string_view test, std::string value) {
    values.push_back(std::move(value));
    sql += " AND (" + fmt::format(fmt::runtime(test), fmt::format("${}", values.size())) + ")";
  }

  std::string sql = "true";
  std::vector<std::string> values;
};

Condition condition_of(const AuditFilter& filter) {
  Condition where;
  if (filter.fleet) where.add("fleet = {0}", printable(*filter.fleet));
  if (filter.sandbox) {
    where.add(
        "{0}::text IN (sandbox_id, address, split_part(address, '[', 1)) OR "
        "'sandbox.' || {0} IN (address, split_part(address, '[', 1))",
        printable(*filter.sandbox));
  }
  if (filter.credential) where.add("credential IN ({0}::text, 'credential.' || {0})", printable(*filter.credential));
  if (filter.host) {
    std::string host = to_lower(printable(*filter.host));
    if (host.ends_with('.')) host.pop_back();
    const bool is_wildcard = host.starts_with("*.");
    where.add(is_wildcard ? "right(lower(host), length({0}::text)) = {0}" : "lower(host) = {0}",
              host.substr(is_wildcard ? 1 : 0));
  }
  if (filter.outcome == kRefused) {
    where.add("outcome <> {0}", "allowed");
  } else if (filter.outcome) {
    where.add("outcome = {0}", *filter.outcome);
  }
  if (filter.since) where.add("time >= {0}::timestamptz", format_time(*filter.since));
  if (filter.until) where.add("time < {0}::timestamptz", format_time(*filter.until));
  return where;
}

}  // namespace

bool names_sandbox(std::string_view text, std::string_view id, std::string_view address) {
  const auto is_address = [&](std::string_view name) {
    return name == address || name == address.substr(0, address.find('['));
  };
  return text == id || is_address(text) || is_address(fmt::format("sandbox.{}", text));
}

void store_audit(Session& session, std::span<const AuditRow> rows) {
  Json::Array records;
  records.reserve(rows.size());
  for (const AuditRow& row : rows) records.push_back(json_of(row));
  migrate(session);
  session.write([&](const Query& query) {
    query(kWaitForDisk, {});
    query(kInsert, {Json(std::move(records)).dump()});
    query(kDeleteOld, {std::to_string(kAuditRetentionDays)});
  });
}

Json json_of(const AuditRow& row) {
  Json json = to_json(row.entry);
  json.set("time", format_time(row.entry.time));
  json.set("fleet", row.fleet);
  json.set("node", row.node);
  if (!row.journal.empty()) {
    json.set("journal", row.journal);
    json.set("number", row.number);
  }
  return json;
}

void read_audit(Session& session, const AuditFilter& filter,
                const std::function<void(std::span<const AuditRow>)>& take) {
  const Condition where = condition_of(filter);
  const std::string latest =
      filter.limit ? fmt::format("ORDER BY time DESC, journal DESC, number DESC LIMIT {}", *filter.limit) : "";
  session.read([&](const Query& query) {
    if (!has_audit_table(query)) return;
    query(fmt::format("DECLARE entries NO SCROLL CURSOR FOR SELECT {}, {} FROM (SELECT * FROM space.audit WHERE {} {}) "
                      "AS chosen ORDER BY time, journal, number",
                      kDecision, kOtherColumns, where.sql, latest),
          where.values);
    while (true) {
      std::vector<AuditRow> rows;
      for (const Row& row : query("FETCH 2000 FROM entries", {})) rows.push_back(audit_row_in(row));
      if (rows.empty()) return;
      take(rows);
    }
  });
}

std::vector<wire::AuditEntry> read_refusals(Session& session, AuditFilter filter, size_t most) {
  filter.outcome = kRefused;
  const Condition where = condition_of(filter);
  const std::string sql = fmt::format(
      "SELECT {0}, least(sum(count), 1e15)::bigint AS times FROM space.audit WHERE {1} GROUP BY {0} "
      "ORDER BY times DESC, {0} LIMIT {2}",
      kDecision, where.sql, most);
  std::vector<wire::AuditEntry> refusals;
  session.read([&](const Query& query) {
    if (!has_audit_table(query)) return;
    for (const Row& row : query(sql, where.values)) refusals.push_back(entry_in(row));
  });
  return refusals;
}

}  // namespace space::planner
