#include <fmt/core.h>

#include <csignal>
#include <future>
#include <set>

#include "planner/state/session.hpp"
#include "support/base/guarded.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "tests/e2e/claims/fixtures.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

TEST_CASE("the agent ends a claim at its time to live with no server, and an extension outlasts its restart") {
  const Home home(without_vms());
  home.apply(with_pool("max: 2"));
  const Api api(home);
  const std::string brief = claim(api);
  const std::string extended = claim(api, R"("ttl_seconds": 60)");
  const Json later = api.checked("POST", path_of(extended) + "/extend", Json::object({{"ttl_seconds", 9000}}));
  api.checked("POST", path_of(brief) + "/extend", Json::object({{"ttl_seconds", 2}}));
  home.kill_server();
  wait_until("the claim's end", [&] { return !node_holds(home, brief); });

  home.kill_agent();
  home.checked({"plan"});
  const Api again(home);
  wait_until("its row's end", [&] { return sql(home, "SELECT id FROM space.claims") == Lines{extended}; });
  CHECK(again.checked("GET", path_of(extended)) == later);
  CHECK(pool_of(again)["claimed"] == 1);
}

TEST_CASE("after a server is killed in mid-create, a retry finds the one sandbox, and a row with none goes") {
  const Home home(without_vms());
  home.apply(with_pool("max: 2"));
  const Api api(home);
  claim(api);
  Process agent = Process::adopt(identify_process(home.agent_pid()).value()).value();
  Process server = Process::adopt(identify_process(home.server_pid()).value()).value();
  {
    std::future<void> cut_off;
    agent.signal(SIGSTOP);
    const Undo go_on([&] { agent.signal(SIGCONT); });
    cut_off =
        std::async(std::launch::async, [&] { api.call("POST", "/v1/sandboxes", wish(), {{"Idempotency-Key", "k"}}); });
    wait_until("the claim's row", [&] { return listed_ids(api).size() == 2; });
    server.kill();
    CHECK(error_of([&] { cut_off.get(); }).code() == "unreachable");
  }
  const Lines rows = sql(home, "SELECT id FROM space.claims ORDER BY number");

  home.checked({"token", "create", "--role", "read"});
  ApiReply retried;
  wait_until("the retry's answer", [&] {
    retried = api.call("POST", "/v1/sandboxes", wish(), {{"Idempotency-Key", "k"}});
    return retried.status != 409;
  });
  CHECK(retried.status == 201);
  CHECK(retried.json()["id"] == rows[1]);
  CHECK(listed_ids(api, "?state=running") == rows);

  // As a server leaves it that died before it called the node. The second is another machine's. Each is overdue
  // three seconds later, though nothing has changed by then.
  for (const auto& [id, node_id] : {std::pair("claim-abandoned", "node_id"), std::pair("claim-elsewhere", "'other'")}) {
    sql(home,
        fmt::format("INSERT INTO space.claims (id, fleet, pool_id, pool, node, node_id, labels, fork_of, expires_at, "
                    "asked_at) SELECT '{}', fleet, pool_id, pool, node, {}, labels, '', expires_at, now() - interval "
                    "'17 seconds' FROM space.claims ORDER BY number LIMIT 1 RETURNING id",
                    id, node_id));
  }
  wait_until("the janitor", [&] { return listed_ids(api) == Lines{rows[0], rows[1], "claim-elsewhere"}; });
}

TEST_CASE(
    "slow: a claim that no row names is ended, and its variables leave the disk, unless it is another database's") {
  Home home(without_vms());
  home.apply(with_pool("max: 2"));
  const std::string foreign = claim(Api(home));

  // The same fleet, on the same node, whose first pool is a stray now.
  planner::Session(home.database_url()).run("CREATE DATABASE other", {});
  home.environment()["SPACE_DATABASE_URL"] = home.database_url() + "&dbname=other";
  home.apply(with_pool("max: 2"));
  const Api api(home);
  const std::string kept = claim(api);
  const std::string lost = claim(api, R"("env": {"KEY": "callers-secret"})");
  sql(home, fmt::format("DELETE FROM space.claims WHERE id = '{}' RETURNING id", lost));
  wait_until("its end", [&] { return !node_holds(home, lost); });
  wait_until("the purge", [&] {
    return read_file(home.agent_data() / "records.jsonl").find("callers-secret") == std::string::npos;
  });
  CHECK(api.checked("GET", path_of(kept))["state"] == "running");
  CHECK(node_holds(home, foreign));
}

TEST_CASE("slow: a node that has frozen is told as unreachable, and its claims are kept") {
  const Home home(without_vms());
  home.apply(with_pool("max: 2"));
  const Api api(home);
  const std::string id = claim(api);
  {
    Process agent = Process::adopt(identify_process(home.agent_pid()).value()).value();
    agent.signal(SIGSTOP);
    const Undo go_on([&] { agent.signal(SIGCONT); });
    auto pool = std::async(std::launch::async, [&] { return pool_of(api); });
    CHECK(api.call("GET", path_of(id)).code() == "unreachable");
    CHECK(pool.get()["ready"].is_null());
  }
  CHECK(api.checked("GET", path_of(id))["state"] == "running");
}

struct Footprint {
  explicit Footprint(pid_t pid)
      : descriptors(list_folder(fmt::format("/proc/{}/fd", pid)).size()), memory(pid, MemoryWatch::kResident) {}

  size_t descriptors;
  MemoryWatch memory;
};

TEST_CASE("slow: a thousand cycles from 16 clients give no error and no id twice, and leave nothing") {
  const Home home(without_vms());
  home.apply(with_pool("warm: 4, max: 16"));
  const Api api(home);
  Guarded<std::set<std::string>> ids;
  const auto cycle = [&](int times) {
    in_parallel(16, [&](int) {
      for (int count = 0; count < times; ++count) {
        const std::string id = claim(api);
        api.checked("GET", path_of(id));
        api.checked("DELETE", path_of(id));
        ids.lock()->insert(id);
      }
    });
  };
  cycle(20);
  const std::vector pids{home.agent_pid(), home.server_pid()};
  const std::vector before{Footprint(pids[0]), Footprint(pids[1])};
  cycle(63);
  CHECK(ids.lock()->size() == 16 * 83);
  CHECK(sql(home, "SELECT id FROM space.claims").empty());
  wait_until("the tombstones to go",
             [&] { return read_file(home.agent_data() / "records.jsonl").find("claim-") == std::string::npos; });
  for (size_t index = 0; index < pids.size(); ++index) {
    const Footprint after(pids[index]);
    // A connection more for each client may be kept, and malloc keeps some of what was freed.
    CHECK(after.descriptors <= before[index].descriptors + 16);
    before[index].memory.check_growth_below(Bytes::mib(10));
  }
}

}  // namespace
}  // namespace space::test
