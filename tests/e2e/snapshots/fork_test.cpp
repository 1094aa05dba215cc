#include <set>

#include "support/base/text.hpp"
#include "support/base/units.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/e2e/snapshots/scene.hpp"
#include "tests/kit/randomness.hpp"

namespace space::test {
namespace {

constexpr const char* kFleet = R"(
egress: {web: {allow: [good.test, other.test]}}
pools:
  agents: {template: tiny, warm: 0, max: 4, egress: web}
  others: {template: tiny, warm: 0, max: 4}
)";

Json object(const char* text) { return Json::parse(text); }

TEST_CASE("forks go on from one checkpoint, each with its own identity, randomness and gateway") {
  const World world;
  const Home home;
  home.apply(std::string(kTiny) + kFleet);
  const Api api(home, {"--role", "run", "--fleet", "test", "--pool", "pool.agents"});
  const std::string source = id_of(api.checked(
      "POST", "/v1/sandboxes",
      object(
          R"({"fleet": "test", "pool": "agents", "ttl_seconds": 3600, "env": {"TASK": "seven"}, "egress": {"allow": ["good.test"]}})")));
  start_counter(home, source);
  const auto take_once = [&] {
    return api.call("POST", "/v1/sandboxes/" + source + "/snapshots", object(R"({"kind": "checkpoint"})"),
                    {{"Idempotency-Key", "once"}});
  };
  const ApiReply taken = take_once();
  REQUIRE(taken.status == 201);
  CHECK(take_once().json() == taken.json());
  CHECK(taken.json()["pool"] == "pool.agents");
  const std::string snapshot = "/v1/snapshots/" + id_of(taken.json());

  // None is begun, so the same request can be sent again.
  for (int tries = 0; tries < 2; ++tries) {
    CHECK(api.call("POST", snapshot + "/fork", object(R"({"count": 4})"), {{"Idempotency-Key", "many"}}).code() ==
          "pool_full");
  }
  CHECK(api.checked("GET", "/v1/sandboxes")["items"].items().size() == 1);
  CHECK(api.call("POST", snapshot + "/fork", object(R"({"pool": "others"})")).status == 400);
  Json forks = Json::array();
  std::vector<std::string> drawn;
  for (const int count : {1, 2}) {
    const Json made = api.checked("POST", snapshot + "/fork", Json::object({{"count", count}, {"ttl_seconds", 3600}}));
    for (const Json& fork : made["items"].items()) forks.push_back(fork);
    drawn.push_back(run_in(home, id_of(forks.items().back()), kDrawRandomness));
  }
  REQUIRE(forks.items().size() == 3);
  CHECK_FALSE(share_a_line(drawn[0], drawn[1]));

  std::set<std::string> machine_ids;
  for (const Json& fork : forks.items()) {
    const std::string text = run_in(home, id_of(fork), "cat /etc/machine-id; hostname; echo $TASK");
    machine_ids.insert(text.substr(0, text.find('\n')));
    CHECK(last_lines(text, 2) == id_of(fork) + "\nseven");
    CHECK(fork["fork_of"] == taken.json()["id"]);
  }
  CHECK(machine_ids.size() == 3);

  const std::string fork = id_of(forks.items().back());
  api.checked("DELETE", "/v1/sandboxes/" + source);
  check_counts_on(home, fork);
  CHECK_THAT(run_in(home, fork, "wget -qO- http://good.test/"), contains("serves good.test"));
  CHECK(home.exec(fork, "wget -qO- http://other.test/").exit_code != 0);

  run_in(home, fork, "touch /mistake");
  CHECK(api.call("POST", "/v1/sandboxes/" + fork + "/restore", Json::object({{"snapshot_id", taken.json()["id"]}}))
            .status == 204);
  CHECK(run_in(home, fork, "[ ! -e /mistake ]; hostname") == fork);

  for (const Arguments& scope :
       {Arguments{"--fleet", "test", "--pool", "pool.others"}, Arguments{"--fleet", "elsewhere"}}) {
    Arguments flags{"--role", "run"};
    flags.insert(flags.end(), scope.begin(), scope.end());
    const Api stranger(home, flags);
    CHECK(stranger.checked("GET", "/v1/snapshots")["items"] == Json::array());
    CHECK(stranger.call("GET", snapshot).status == 404);
    CHECK(stranger.call("DELETE", snapshot).status == 404);
    CHECK(stranger.call("POST", snapshot + "/fork", Json::object()).status == 404);
    CHECK(stranger.call("POST", "/v1/sandboxes/" + fork + "/snapshots", Json::object()).status == 404);
  }
  CHECK(Api(home, {"--role", "read"}).call("DELETE", snapshot).status == 403);
  CHECK(api.call("DELETE", snapshot).status == 204);
  CHECK(api.call("GET", snapshot).status == 404);
  check_counts_on(home, fork);
  check_no_drift(home);
}

TEST_CASE("slow: the commands work through a server, and a declared sandbox forks into a pool that is named") {
  Home home;
  home.apply(dev_with("state: running") + kFleet);
  start_counter(home, kDev);
  const std::string local = id_of(take(home, kDev, {"--checkpoint"}));
  CHECK_THAT(home.space({"snapshot", "fork", local}).err, contains("name the pool"));
  check_counts_on(home, id_of(home.json({"snapshot", "fork", local, "--pool", "others"}).items().at(0)));
  const Json seen_locally = home.json({"snapshot", "ls"});

  const Api api(home, {"--role", "run"});
  CHECK(Api(home, {"--role", "run", "--fleet", "test", "--pool", "pool.others"})
            .call("GET", "/v1/snapshots/" + local)
            .status == 404);
  home.environment().merge(api.environment());
  CHECK(home.json({"snapshot", "ls"}) == seen_locally);
  run_in(home, kDev, "echo kept > /note");
  const std::string remote = id_of(take(home, kDev));
  const Json first_page = api.checked("GET", "/v1/snapshots?limit=1");
  CHECK(id_of(first_page["items"].items().at(0)) == local);
  home.checked({"snapshot", "restore", kDev, local});
  run_in(home, kDev, "[ ! -e /note ]");
  home.checked({"snapshot", "rm", local});
  const Json second_page = api.checked("GET", "/v1/snapshots?limit=1&cursor=" + first_page["next"].as_string());
  CHECK(id_of(second_page["items"].items().at(0)) == remote);
  CHECK(second_page["next"].is_null());

  const std::string booted(trim(home.checked({"snapshot", "fork", remote, "--pool", "others"})));
  CHECK(run_in(home, booted, "cat /note") == "kept");
}

TEST_CASE("slow: a fork has its checkpoint's sizes, whatever its source and its pool have by then") {
  const Home home;
  const std::string pool = "pools: {small: {template: tiny, warm: 0, max: 2}}";
  home.apply(dev_with("memory: 160MiB, disk: 320MiB") + pool);
  start_counter(home, kDev);
  const std::string checkpoint = id_of(take(home, kDev, {"--checkpoint"}));

  for (const std::string& fleet : {dev_with("disk: 320MiB, state: stopped"), std::string(kTiny)}) {
    home.apply(fleet + pool);
    const Json fork = home.json({"snapshot", "fork", checkpoint, "--pool", "small"}).items().at(0);
    CHECK(fork["memory_bytes"] == Bytes::mib(160).to_json());
    check_counts_on(home, id_of(fork));
  }
}

TEST_CASE("slow: a fork gets no more than its pool has now, and a new pool at the same address inherits no snapshot") {
  const World world;
  const Home home;
  const auto pool_allowing = [](const std::string& host) {
    return kTiny + ("egress: {web: {allow: [" + host + "]}}\n") +
           "pools: {agents: {template: tiny, warm: 0, max: 2, egress: web}}";
  };
  home.apply(pool_allowing("good.test"));
  const Api api(home, {"--role", "run", "--fleet", "test", "--pool", "pool.agents"});
  const std::string source = id_of(api.checked(
      "POST", "/v1/sandboxes",
      object(R"({"fleet": "test", "pool": "agents", "ttl_seconds": 3600, "egress": {"allow": ["good.test"]}})")));
  const std::string snapshot = id_of(take(home, source, {"--checkpoint"}));

  home.apply(pool_allowing("other.test"));
  const std::string fork(trim(home.checked({"snapshot", "fork", snapshot})));
  CHECK(run_in(home, fork, "! wget -qO- http://good.test/ && ! wget -qO- http://other.test/ && hostname") == fork);
  for (const std::string& id : {source, fork}) api.checked("DELETE", "/v1/sandboxes/" + id);

  home.apply(kTiny);
  home.apply(pool_allowing("good.test"));
  CHECK(api.call("GET", "/v1/snapshots/" + snapshot).status == 404);
  CHECK(listed(home, "pool", nullptr) == Arguments{snapshot});
}

}  // namespace
}  // namespace space::test
