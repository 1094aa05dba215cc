#include "planner/state/migrations.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {

// The catalogue is read as a table, since to_regclass() may answer from a cache that predates our wait for the lock.
size_t tables_version(const Query& query) {
  if (query("SELECT 1 FROM pg_tables WHERE schemaname = 'space' AND tablename = 'migrations'", {}).empty()) return 0;
  const auto rows = query("SELECT max(version) FROM space.migrations", {});
  const auto version = static_cast<size_t>(parse_integer(rows.at(0).at(0)).value_or(0));
  if (version > migration_files().size()) {
    throw Error("database_too_new",
                fmt::format("a newer release of space has written this database: its tables are at version {}, and "
                            "this release knows up to {}",
                            version, migration_files().size()),
                "upgrade space");
  }
  return version;
}

bool has_tables(const Query& query) { return tables_version(query) > 0; }

bool has_credential_tables(const Query& query) { return tables_version(query) >= 2; }

void migrate(Session& session) {
  session.write([](const Query& query) {
    if (tables_version(query) == migration_files().size()) return;
    // "spac" and "e". Keys of two integers are apart from the fleets' keys of one.
    query("SELECT pg_advisory_xact_lock(1936744803, 101)", {});
    // IF NOT EXISTS would want the right to create schemas even where an administrator has made ours.
    if (query("SELECT 1 FROM pg_namespace WHERE nspname = 'space'", {}).empty()) query("CREATE SCHEMA space", {});
    for (size_t version = tables_version(query); version < migration_files().size(); ++version) {
      query(std::string(migration_files()[version].text), {});
      query("INSERT INTO space.migrations (version) VALUES ($1)", {std::to_string(version + 1)});
    }
  });
}

}  // namespace space::planner
