#include "planner/state/migrations.hpp"

#include <fmt/core.h>

#include <array>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// A migration's version is its place here, from 1. One that has been released never changes: add another.
constexpr std::array kMigrations{R"(
  CREATE TABLE space.migrations (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now());

  CREATE TABLE space.installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid());
  INSERT INTO space.installation DEFAULT VALUES;

  CREATE TABLE space.fleets (
    name text PRIMARY KEY,
    revision bigint NOT NULL,
    outputs json NOT NULL DEFAULT '{}',
    checks json NOT NULL DEFAULT '[]',
    node_ids json NOT NULL DEFAULT '{}');

  CREATE TABLE space.revisions (
    fleet text NOT NULL REFERENCES space.fleets,
    number bigint NOT NULL,
    author text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    outcome text,
    git_commit text,
    dirty boolean,
    folder text,
    origin json,
    plan json,
    PRIMARY KEY (fleet, number));

  CREATE TABLE space.resources (
    id text PRIMARY KEY,
    fleet text NOT NULL REFERENCES space.fleets,
    address text NOT NULL,
    attributes json NOT NULL,  -- not jsonb, which refuses a NUL in a string
    uses text[] NOT NULL,
    node text NOT NULL,
    generation bigint NOT NULL,
    status text NOT NULL CHECK (status IN ('pending', 'done', 'failed', 'deleting', 'superseded')),
    existed boolean NOT NULL,
    failure text NOT NULL,
    lifecycle json,  -- with depends_on; null where there is neither
    restore text NOT NULL);
  CREATE INDEX ON space.resources (fleet);

  CREATE TABLE space.lock_holders (
    fleet text PRIMARY KEY,
    backend_pid integer NOT NULL,
    user_name text NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    since timestamptz NOT NULL);
)",
                                 R"(
  CREATE TABLE space.fleet_facts (
    fleet text PRIMARY KEY,  -- no reference: an apply with no changes makes no fleet
    facts json NOT NULL);

  CREATE TABLE space.credential_store (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    generation bigint NOT NULL DEFAULT 0,
    key_id text NOT NULL DEFAULT '');
  INSERT INTO space.credential_store DEFAULT VALUES;

  CREATE TABLE space.credential_values (
    fleet text NOT NULL,  -- no reference: a value may come before the first apply
    name text NOT NULL,
    scope text NOT NULL,
    holder text NOT NULL,
    sealed text NOT NULL,
    revoked boolean NOT NULL,
    source text NOT NULL,
    author text NOT NULL,
    changed_at timestamptz NOT NULL,
    generation bigint NOT NULL,
    goes_with text NOT NULL DEFAULT '',  -- the id of a resource that an apply is deleting or renaming
    PRIMARY KEY (fleet, name, scope, holder));

  CREATE TABLE space.operator_file (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    contents json NOT NULL,
    author text NOT NULL,
    applied_at timestamptz NOT NULL);

  CREATE TABLE space.audit (
    time timestamptz NOT NULL,
    journal text NOT NULL,
    number bigint NOT NULL,
    node text NOT NULL,
    fleet text NOT NULL,  -- no reference: entries outlive what they name
    sandbox_id text NOT NULL,
    address text NOT NULL,
    protocol text NOT NULL,
    host text NOT NULL,
    port integer NOT NULL,
    method text NOT NULL,
    path text NOT NULL,
    outcome text NOT NULL,
    policy text NOT NULL,
    rule text NOT NULL,
    credential text NOT NULL,
    reason text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (time, journal, number));
  CREATE INDEX ON space.audit (fleet, address, time);
)"};

// The catalogue is read as a table, since to_regclass() may answer from a cache that predates our wait for the lock.
size_t version_of(const Query& query) {
  if (query("SELECT 1 FROM pg_tables WHERE schemaname = 'space' AND tablename = 'migrations'", {}).empty()) return 0;
  const auto rows = query("SELECT max(version) FROM space.migrations", {});
  const auto version = static_cast<size_t>(parse_integer(rows.at(0).at(0)).value_or(0));
  if (version > kMigrations.size()) {
    throw Error("database_too_new",
                fmt::format("a newer release of space has written this database: its tables are at version {}, and "
                            "this release knows up to {}",
                            version, kMigrations.size()),
                "upgrade space");
  }
  return version;
}

}  // namespace

bool has_tables(const Query& query) { return version_of(query) > 0; }

bool has_credential_tables(const Query& query) { return version_of(query) >= 2; }

void migrate(Session& session) {
  session.write([](const Query& query) {
    if (version_of(query) == kMigrations.size()) return;
    // "spac" and "e". Keys of two integers are apart from the fleets' keys of one.
    query("SELECT pg_advisory_xact_lock(1936744803, 101)", {});
    // IF NOT EXISTS would want the right to create schemas even where an administrator has made ours.
    if (query("SELECT 1 FROM pg_namespace WHERE nspname = 'space'", {}).empty()) query("CREATE SCHEMA space", {});
    for (size_t version = version_of(query); version < kMigrations.size(); ++version) {
      query(kMigrations.at(version), {});
      query("INSERT INTO space.migrations (version) VALUES ($1)", {std::to_string(version + 1)});
    }
  });
}

}  // namespace space::planner
