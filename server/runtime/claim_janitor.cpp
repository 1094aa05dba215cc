#include "server/runtime/claim_janitor.hpp"

#include <algorithm>
#include <utility>

#include "agent/wire/claims.hpp"
#include "server/runtime/claim_making.hpp"
#include "support/base/error.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::server {
namespace {

// Time for the retry of a create whose server gave its seat up.
constexpr Duration kGraceWithoutRow = 10s;

// Each write names the row's version, so that it loses to whoever has changed the row since it was read.
constexpr const char* kRead = R"(
  SELECT id, xmin::text, node_id, state, (extract(epoch FROM expires_at) * 1000)::bigint, cold_reason IS NOT NULL,
         asked_at < now() - $2::bigint * interval '1 millisecond'
  FROM space.claims WHERE node = $1)";

// As versions_of() writes them.
constexpr const char* kVersions =
    R"(SELECT string_agg(id || ' ' || xmin::text || ' ', '' ORDER BY id COLLATE "C") FROM space.claims WHERE node = $1)";

constexpr const char* kFollow = R"(
  UPDATE space.claims AS claim
  SET state = seen.state, cold_reason = seen.cold_reason, expires_at = to_timestamp(seen.expires_at / 1000.0)
  FROM json_to_recordset($1::json) AS seen (id text, version text, state text, cold_reason text, expires_at bigint)
  WHERE claim.id = seen.id AND claim.xmin::text = seen.version)";

constexpr const char* kDrop = R"(
  DELETE FROM space.claims AS claim USING json_to_recordset($1::json) AS gone (id text, version text)
  WHERE claim.id = gone.id AND claim.xmin::text = gone.version)";

// A node ends these by itself, whether or not it ever answers again.
// An abandoned id stays spent for as long as a retry of its request may come.
constexpr const char* kDropLongExpired = R"(
  DELETE FROM space.claims
  WHERE expires_at < now() - CASE state WHEN 'abandoned' THEN interval '24 hours' ELSE interval '10 minutes' END)";

// A node may also hold the claims of another database, whose pools this one does not know.
constexpr const char* kIsOursAndRowless = R"(
  SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM space.claims WHERE id = $1)
  AND CASE WHEN $2::text = '' THEN EXISTS (SELECT 1 FROM space.fleets WHERE name = $3)
      ELSE EXISTS (SELECT 1 FROM space.resources WHERE id = $2) END)";

struct KnownRow {
  std::string id;
  std::string version;
  std::string node_id;
  std::string state;
  int64_t expires_at = 0;
  bool was_made = false;
  bool is_overdue = false;  // any request to make it has arrived by now, or will be refused
};

std::vector<KnownRow> read_rows(Databases& databases, const std::string& node) {
  std::vector<KnownRow> rows;
  for (const planner::Row& row : databases.run(kRead, {node, std::to_string(wire::kRequestLife.count())})) {
    rows.push_back({row[0], row[1], row[2], row[3], parse_integer(row[4]).value(), row[5] == "t", row[6] == "t"});
  }
  std::ranges::sort(rows, {}, &KnownRow::id);
  return rows;
}

std::string versions_of(const std::vector<KnownRow>& rows) {
  std::string text;
  for (const KnownRow& row : rows) text.append(row.id).append(" ").append(row.version).append(" ");
  return text;
}

void follow(Databases& databases, const std::vector<KnownRow>& rows, const wire::ClaimList& list) {
  Json changed;
  Json gone;
  for (const KnownRow& row : rows) {
    // Machines that share a database may each call their own node by one name.
    if (!row.node_id.empty() && row.node_id != list.node_id) continue;
    if (row.state == kAbandoned) continue;
    const auto seen = std::ranges::lower_bound(list.claims, row.id, {}, &wire::SandboxStatus::id);
    if (seen == list.claims.end() || seen->id != row.id) {
      if (row.was_made || row.is_overdue) gone.push_back(Json::object({{"id", row.id}, {"version", row.version}}));
    } else if (!row.was_made || row.state != seen->state || row.expires_at != seen->expires_at) {
      changed.push_back(Json::object({{"id", row.id},
                                      {"version", row.version},
                                      {"state", seen->state},
                                      {"cold_reason", seen->cold_reason},
                                      {"expires_at", seen->expires_at}}));
    }
  }
  if (!changed.is_null()) databases.run(kFollow, {changed.dump()});
  if (!gone.is_null()) databases.run(kDrop, {gone.dump()});
}

// A row is committed before its claim is made, so one that is missing after the claim was seen is missing for good.
void end_rowless(Databases& databases, const std::vector<KnownRow>& earlier_rows, const wire::ClaimList& list,
                 const wire::ClaimsClient& node) {
  for (const wire::SandboxStatus& claim : list.claims) {
    if (Duration(wire::now_ms() - claim.asked_at) < kGraceWithoutRow ||
        std::ranges::binary_search(earlier_rows, claim.id, {}, &KnownRow::id) ||
        databases.run(kIsOursAndRowless, {claim.id, claim.pool_id, claim.fleet}).empty()) {
      continue;
    }
    try {
      node.end(claim.fleet, claim.id, claim.generation);
      log::warning("{} had no row, and was ended", claim.id);
    } catch (const Error& error) {
      if (error.code() != "stale_goal") throw;
    }
  }
}

void end_abandoned(const std::vector<KnownRow>& rows, const wire::ClaimList& list, const wire::ClaimsClient& node) {
  for (const wire::SandboxStatus& claim : list.claims) {
    const auto row = std::ranges::lower_bound(rows, claim.id, {}, &KnownRow::id);
    if (row == rows.end() || row->id != claim.id || row->state != kAbandoned) continue;
    node.end(claim.fleet, claim.id);
    log::warning("{} was made after its caller had been sent to another node, and was ended", claim.id);
  }
}

// Whether the passing of time alone could give the janitor something to do.
bool awaits_something(const std::vector<KnownRow>& rows, const wire::ClaimList& list) {
  const auto is_unmade = [](const KnownRow& row) { return !row.was_made && row.state != kAbandoned; };
  const auto is_rowless = [&](const wire::SandboxStatus& claim) {
    return !std::ranges::binary_search(rows, claim.id, {}, &KnownRow::id);
  };
  return std::ranges::any_of(rows, is_unmade) || std::ranges::any_of(list.claims, is_rowless);
}

// Of one node. It looks at both sides each time, but reads and compares them only if one has changed.
class Janitor {
 public:
  Janitor(Databases& databases, Nodes& nodes) : databases_(&databases), nodes_(&nodes) {}

  void operator()(const std::string& name, const std::stop_token& stop) {
    std::string settled = std::exchange(settled_list_, {});
    if (settled.empty() || databases_->run(kVersions, {name}).at(0).at(0) != versions_of(rows_)) {
      rows_ = read_rows(*databases_, name);
      settled.clear();
    }
    const wire::ClaimsClient node(until(stop, nodes_->sender(name)));
    const std::optional<std::string> text = node.list_text();
    if (!text) return;
    std::string digest = crypto::sha256_bytes(*text);
    if (digest != settled) {
      const auto list = from_json<wire::ClaimList>(Json::parse(*text));
      follow(*databases_, rows_, list);
      end_abandoned(rows_, list, node);
      end_rowless(*databases_, rows_, list, node);
      if (awaits_something(rows_, list)) return;
    }
    settled_list_ = std::move(digest);
  }

 private:
  Databases* databases_;
  Nodes* nodes_;
  std::vector<KnownRow> rows_;
  std::string settled_list_;  // the digest of a list with which `rows_` leave nothing more to do
};

}  // namespace

NodeChore claim_janitor(Databases& databases, Nodes& nodes) { return Janitor(databases, nodes); }

void drop_long_expired_claims(Databases& databases) { databases.run(kDropLongExpired, {}); }

}  // namespace space::server
