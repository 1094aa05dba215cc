#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <future>
#include <map>
#include <set>

#include "support/base/guarded.hpp"
#include "support/base/text.hpp"
#include "support/crypto/certificates.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/claims/fixtures.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/network/world.hpp"

namespace space::test {
namespace {

// The disk of each that `space ls --all` shows, by id.
std::map<std::string, std::string> disks_of(const Home& home) {
  std::map<std::string, std::string> disks;
  const Json listing = home.json({"ls", "--all"});
  for (const Json& entry : listing.items()) {
    disks.emplace(entry["id"].as_string(), entry["disk"].is_null() ? "" : entry["disk"].as_string());
  }
  return disks;
}

Process vmm_of(const Home& home, const std::string& id) {
  const Json listing = home.json({"ls"});
  const auto entry = std::ranges::find(listing.items(), Json(id), [](const Json& one) { return one["id"]; });
  REQUIRE(entry != listing.items().end());
  return Process::adopt(identify_process(from_json<pid_t>((*entry)["pid"])).value()).value();
}

void check_nothing_is_left(const Home& home) {
  CHECK(list_folder(home.agent_data() / "machines").empty());
  Lines subvolumes = list_folder(home.agent_data() / "store");
  std::erase(subvolumes, ".spare");
  CHECK(subvolumes.empty());
}

TEST_CASE("a claim takes a member with its own name and variables, and outlives an upgrade, its agent and its pool") {
  const Home home;
  home.apply(with_pool("warm: 1, max: 3, env: {ROLE: pools, SHARED: old}"));
  const Api api(home);
  const auto [member, disk] = *disks_of(home).begin();

  const Json made = api.checked("POST", "/v1/sandboxes", wish(R"("env": {"ROLE": "it's $mine"})"));
  const std::string first = made["id"].as_string();
  CHECK(made["warm"] == true);
  CHECK(disks_of(home).at(first) == disk);
  const std::string who = "echo $(hostname) $ROLE $SHARED $REVISION $(cat /mark 2>/dev/null)";
  CHECK(run_in(home, first, "echo kept >/mark; sync; " + who) == first + " it's $mine old 1 kept");
  CHECK(std::abs(parse_integer(run_in(home, first, "date +%s")).value() - std::time(nullptr)) < 60);
  await_ready(api, 1);
  CHECK_FALSE(disks_of(home).contains(member));

  api.checked("POST", path_of(first) + "/pause");
  CHECK_THAT(run_in(home, first, "true"), contains(first + " is paused"));
  home.kill_agent();
  home.apply(with_pool("warm: 1, max: 3, env: {SHARED: new}", "", 2));
  CHECK(api.checked("GET", path_of(first))["state"] == "paused");
  api.checked("POST", path_of(first) + "/resume");
  const std::string second = claim(api);
  CHECK(run_in(home, second, who) == second + " new 2");
  CHECK(run_in(home, first, who) == first + " it's $mine old 1 kept");

  home.apply(with_pool("warm: 0, max: 3", "", 2));
  const Json cold = api.checked("POST", "/v1/sandboxes", wish(R"("env": {"ROLE": "cold"})"));
  const std::string third = cold["id"].as_string();
  CHECK(cold["cold_reason"] == "pool_empty");
  CHECK(run_in(home, third, who) == third + " cold 2");

  // A stopped VMM answers nothing.
  Process silent = vmm_of(home, second);
  const std::string its_disk = disks_of(home).at(second);
  silent.signal(SIGSTOP);
  CHECK(api.checked("GET", path_of(second))["state"] == "running");
  api.checked("DELETE", path_of(second));
  wait_until("its end", [&] { return !silent.alive() && !fs::exists(its_disk); });

  home.apply("");
  home.kill_agent();
  check_in_step(home);
  CHECK(run_in(home, first, who) == first + " it's $mine old 1 kept");
  home.checked({"destroy", "--auto-approve"});
  check_nothing_is_left(home);
}

// A site on loopback that notes the credential which it is sent. api.test leads to it.
class NotingSite {
 public:
  explicit NotingSite(const Home& home) { home.write("ca.pem", authority_.certificate); }

  std::string manifest(std::string_view other_hosts) const {
    return with_pool("warm: 1, egress: web", fmt::format(R"(credentials: {{api: {{placeholder_env: API_TOKEN}}}}
egress: {{web: {{allow: [{{host: api.test, upstream: "127.0.0.1:{}", ca: ca.pem, credential: api}}, {}]}}}})",
                                                         site_.port(), other_hosts));
  }

  std::string seen() const { return seen_.copy(); }

 private:
  http::Tls identity() const {
    const auto leaf = crypto::issue_certificate(authority_, {.name = "api.test", .hosts = {"api.test"}});
    return {.certificate = leaf.certificate, .key = leaf.key};
  }

  crypto::Certified authority_ = crypto::make_authority("test authority", 24h);
  Guarded<std::string> seen_;
  http::Server site_{{.tls = identity()}, {{"GET", "/me", [this](http::Exchange& exchange) {
                                              *seen_.lock() = exchange.header("authorization").value_or("no header");
                                            }}}};
};

TEST_CASE("a claim has its pool's policy and credential as they change, less what its caller gave up") {
  const World world;
  const Home home;
  const NotingSite site(home);
  home.apply(site.manifest("good.test, other.test"));
  home.checked({"credential", "set", "api", "--pool", "agents"}, "value-of-the-pool\n");
  const Api api(home);
  const std::string narrow = claim(api, R"("egress": {"allow": [{"host": "good.test", "paths": ["/pub/**"]}]})");
  const std::string wide = claim(api);
  const auto reaches = [&](const std::string& id, const std::string& target) {
    return run_in(home, id, "wget -q -O- http://" + target) == "site serves " + target;
  };
  CHECK(reaches(narrow, "good.test/pub/a"));
  CHECK_FALSE(reaches(narrow, "good.test/own"));
  CHECK_FALSE(reaches(narrow, "other.test/a"));
  CHECK(reaches(wide, "other.test/a"));
  CHECK_THAT(run_in(home, wide, "env"), contains("API_TOKEN=") && !contains("value-of-the-pool"));

  install_program(home, wide, "openssl");
  const std::string with_credential = R"(
    printf 'GET /me HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\n\r\n' |
      openssl s_client -quiet -connect api.test:443)";
  CHECK_THAT(run_in(home, wide, with_credential), contains("HTTP/1.1 204"));
  CHECK(site.seen() == "Bearer value-of-the-pool");
  const std::string entries = home.checked({"audit", "--format", "json"});
  CHECK_THAT(entries, contains(wide) && contains(narrow) && contains("credential.api") && !contains("\"pool-"));

  home.kill_agent();
  home.apply(site.manifest("good.test, www.good.test"));
  CHECK_FALSE(reaches(wide, "other.test/b"));
  CHECK(reaches(wide, "www.good.test/b"));
  CHECK_FALSE(reaches(narrow, "www.good.test/pub/b"));
  CHECK(reaches(narrow, "good.test/pub/b"));
  check_in_step(home);

  home.apply("egress: {web: {allow: [good.test]}}");
  CHECK_FALSE(reaches(wide, "good.test/c"));
  CHECK(run_in(home, wide, "echo alive") == "alive");
}

TEST_CASE("slow: with its agent killed again and again, no member is handed out twice or left behind") {
  const Home home;
  home.apply(with_pool("warm: 3, max: 12"));
  const Api api(home);
  std::set<std::string> used_disks;
  for (int round = 0; round < 4; ++round) {
    await_ready(api, 3);
    Process agent = Process::adopt(identify_process(home.agent_pid()).value()).value();
    const auto request = [&](int number) {
      return api.call("POST", "/v1/sandboxes", wish(), {{"Idempotency-Key", fmt::format("{}-{}", round, number)}});
    };
    const fs::path records = home.agent_data() / "records.jsonl";
    const auto size = fs::file_size(records);
    auto racing = std::async(std::launch::async, [&] { in_parallel(3, request); });
    // Each round it gets a few records further.
    for (const Deadline deadline(60s); fs::file_size(records) <= size + (round * 1000) && !deadline.expired();) {
      if (racing.wait_for(50us) == std::future_status::ready) break;
    }
    agent.kill();
    racing.get();
    home.checked({"plan"});

    for (int number = 0; number < 3; ++number) {
      const ApiReply reply = request(number);
      INFO(reply.body);
      REQUIRE(reply.status == 201);
      const std::string id = reply.json()["id"].as_string();
      CHECK(run_in(home, id, "cat /mark 2>/dev/null; hostname | tee /mark") == id);
      CHECK(used_disks.insert(disks_of(home).at(id)).second);
      api.checked("DELETE", path_of(id));
    }
  }
  CHECK(used_disks.size() > 3);
  await_ready(api, 3);
  wait_until("only the members to be left", [&] { return list_folder(home.agent_data() / "machines").size() == 3; });
  check_in_step(home);
}

TEST_CASE("slow: a claim starts, wakes or boots again only if its node has room, which members give up") {
  // The node offers 20 times its store, which is the disk of one such VM.
  const Home home(Environment{{"SPACE_STORE_SIZE", "2GiB"}});
  home.apply(with_pool("warm: 1, max: 3, disk: 21GiB"));
  const Api api(home);
  const std::string asleep = claim(api);
  const ApiReply refused = api.call("POST", "/v1/sandboxes", wish());
  CHECK(refused.status == 429);
  CHECK(refused.code() == "no_capacity");

  run_in(home, asleep, "echo kept >/dev/shm/mark");
  api.checked("POST", path_of(asleep) + "/suspend");
  await_ready(api, 1);
  const std::string dead = claim(api);
  CHECK(api.call("POST", path_of(asleep) + "/resume").code() == "no_capacity");
  CHECK(api.call("GET", path_of(asleep) + "/commands").code() == "no_capacity");

  vmm_of(home, dead).kill();
  await_ready(api, 1);
  CHECK(api.checked("POST", path_of(asleep) + "/resume")["state"] == "running");
  CHECK(pool_of(api)["ready"] == 0);
  CHECK(run_in(home, asleep, "cat /dev/shm/mark") == "kept");
  CHECK(api.call("POST", path_of(dead) + "/resume").code() == "no_capacity");
  CHECK(api.checked("GET", path_of(dead))["state"] == "dead");

  // The refill is under way by now.
  api.checked("DELETE", path_of(asleep));
  CHECK(api.checked("POST", path_of(dead) + "/resume")["state"] == "running");
  wait_until("only its VM to be left", [&] { return list_folder(home.agent_data() / "machines").size() == 1; });
  CHECK(pool_of(api)["ready"] == 0);
  check_in_step(home);
}

TEST_CASE("slow: members follow demand up and down, and a time to live ends a VM and erases its disk") {
  const Home home;
  home.apply(with_pool("warm: {min: 0, max: 2}"));
  const Api api(home);
  CHECK(disks_of(home).empty());
  const std::string id = claim(api);
  await_ready(api, 1);
  check_in_step(home);

  const Process vmm = vmm_of(home, id);
  const std::string disk = disks_of(home).at(id);
  api.checked("POST", path_of(id) + "/extend", Json::object({{"ttl_seconds", 2}}));
  wait_until("its end", [&] { return !vmm.alive() && !fs::exists(disk); });
  CHECK(api.call("GET", path_of(id)).code() == "not_found");

  wait_until("the member's end", [&] { return list_folder(home.agent_data() / "machines").empty(); });
  check_in_step(home);
}

TEST_CASE("slow: while an apply replaces the members, a claim gets none of the old ones") {
  Home home;
  home.apply(with_pool("warm: 1"));
  const Api api(home);
  const std::string old_disk = disks_of(home).begin()->second;

  // A member of another size takes a boot, for its memory snapshot.
  home.write_manifest(with_pool("warm: 1, memory: 192MiB"));
  Started apply = home.start({"apply", "--auto-approve"});
  await_ready(api, 0);
  const Json made = api.checked("POST", "/v1/sandboxes", wish());

  CHECK(made["cold_reason"] == "pool_upgrading");
  CHECK(made["memory_bytes"] == 192 << 20);
  CHECK(apply.finish().exit_code == 0);
  CHECK(disks_of(home).at(made["id"].as_string()) != old_disk);
  CHECK_FALSE(fs::exists(old_disk));
}

TEST_CASE("slow: a pause keeps the memory of a guest whose daemon does not answer") {
  const Home home;
  home.apply(with_pool("warm: 0"));
  const Api api(home);
  const std::string id = claim(api);
  const Process vmm = vmm_of(home, id);
  const Json freeze = Json::object({{"background", true}, {"command", R"(
    mkdir /sys/fs/cgroup/ice && echo 1 >/sys/fs/cgroup/ice/cgroup.procs && echo 1 >/sys/fs/cgroup/ice/cgroup.freeze &&
      echo the daemon is frozen >/dev/console)"}});
  api.checked("POST", path_of(id) + "/commands", freeze);
  wait_until("the freeze",
             [&] { return api.call("GET", path_of(id) + "/console").body.find("is frozen") != std::string::npos; });

  CHECK(api.checked("POST", path_of(id) + "/pause")["state"] == "paused");
  CHECK(vmm.alive());
}

TEST_CASE("slow: a shutdown leaves a claim dead with its disk, and resume boots that") {
  const Home home;
  home.apply(with_pool("warm: 1"));
  const std::string id = claim(Api(home), R"("env": {"ROLE": "mine"})");
  run_in(home, id, "echo kept >/mark");
  home.checked({"local", "down"});
  home.checked({"plan"});

  const Api api(home);
  wait_until("its row to follow", [&] { return listed_ids(api, "?state=dead") == Lines{id}; });
  CHECK(api.checked("POST", path_of(id) + "/resume")["state"] == "running");
  CHECK(run_in(home, id, "echo $(hostname) $ROLE $(cat /mark)") == id + " mine kept");
}

}  // namespace
}  // namespace space::test
