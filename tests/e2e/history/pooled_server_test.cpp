#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/history/fixtures.hpp"
#include "tests/e2e/history/pooler.hpp"

namespace space::test {
namespace {

// By this lock other servers tell that one lives.
constexpr const char* kLivingServers = "SELECT pid FROM pg_locks WHERE classid = 1936028278 AND mode = 'ExclusiveLock'";

TEST_CASE("behind PgBouncer in transaction mode a server runs each request once, and its lock ends with it") {
  const Home database(without_vms());
  database.write_manifest(fleet_of(1));
  database.checked({"plan"});
  const std::string direct = database.database_url();
  const Pooler pooler(direct, "transaction");
  Home home(without_vms());
  home.environment()["SPACE_DATABASE_URL"] = pooler.url();
  home.apply(fleet_of(1));
  const Api api(home);

  // Enough for the server to prepare its statements, if it took the pooler for the database.
  for (int round = 0; round < 20; ++round) {
    const auto ask = [&] {
      return api.call("POST", "/v1/tokens", Json::object({{"role", "run"}}),
                      {{"Idempotency-Key", std::to_string(round)}});
    };
    const ApiReply first = ask();
    INFO(first.body);
    REQUIRE(first.status == 201);
    CHECK(ask().body == first.body);
  }

  CHECK(sql(direct, "SELECT count(*) FROM space.tokens") == Lines{"21"});
  CHECK(sql(direct, kLivingServers).size() == 1);
  home.kill_server();
  wait_until("the server's lock is free", [&] { return sql(direct, kLivingServers).empty(); });
}

}  // namespace
}  // namespace space::test
