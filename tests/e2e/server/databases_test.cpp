#include "server/runtime/databases.hpp"

#include "tests/e2e/server/fixtures.hpp"

namespace space::test {
namespace {

// Leaves so many idle connections that are open but take no writes, as those to a former primary.
void leave_stale_connections(server::Databases& databases, int count) {
  databases.with_session([&](planner::Session& session) {
    session.run("SET default_transaction_read_only = on", {});
    if (count > 1) leave_stale_connections(databases, count - 1);
  });
}

TEST_CASE("after a failover only one call fails, since all idle connections go with the first that is dead") {
  const Served served;
  for (const char* failing : {"CREATE TABLE written ()", "SELECT pg_terminate_backend(pg_backend_pid())"}) {
    CAPTURE(failing);
    server::Databases databases(served.database_url);
    const auto is_stale = [&] { return databases.run("SHOW transaction_read_only", {}).at(0).at(0) == "on"; };
    leave_stale_connections(databases, 3);

    // A statement's own fault costs no connection.
    CHECK(error_of([&] { databases.run("SELECT 1 FROM missing", {}); }).code() == "database_error");
    REQUIRE(is_stale());

    CHECK(error_of([&] { databases.run(failing, {}); }).code() == "database_unreachable");
    CHECK_FALSE(is_stale());
  }
}

}  // namespace
}  // namespace space::test
