#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <set>

#include "support/base/text.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/e2e/suspension/fixtures.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

// Where on the node's store the file's first extents start.
std::set<uint64_t> extents_of(const fs::path& file) {
  constexpr uint32_t kMost = 4096;
  std::vector<uint64_t> room((sizeof(fiemap) + (kMost * sizeof(fiemap_extent))) / sizeof(uint64_t));
  auto* map = reinterpret_cast<fiemap*>(room.data());
  map->fm_length = FIEMAP_MAX_OFFSET;
  map->fm_extent_count = kMost;
  REQUIRE(ioctl(Fd::open(file, O_RDONLY).get(), FS_IOC_FIEMAP, map) == 0);
  std::set<uint64_t> starts;
  for (uint32_t index = 0; index < map->fm_mapped_extents; ++index) starts.insert(map->fm_extents[index].fe_physical);
  starts.erase(0);
  return starts;
}

bool shares_blocks_with_template(const Home& home) {
  const std::set<uint64_t> own = extents_of(home.sandbox(kDev)["disk"].as_string());
  return std::ranges::any_of(files_below(home.agent_data() / "store", "/template-"), [&](const fs::path& file) {
    return std::ranges::any_of(extents_of(file), [&](uint64_t start) { return own.contains(start); });
  });
}

TEST_CASE("a sandbox that the manifest suspends leaves its node, and goes on where it was") {
  const Home home;
  home.apply(with_dev("state: running"));
  Work work(home);
  const auto vmm = Process::adopt(identify_process(from_json<pid_t>(home.sandbox(kDev)["pid"])).value());

  home.apply(with_dev("state: suspended"));
  CHECK(!vmm->alive());
  CHECK(sandbox_subvolumes(home).empty());
  CHECK(state_of(home) == "suspended");
  CHECK(home.json({"backup", "show", kDev})["suspended"] == Json(true));
  CHECK(is_settled(home));
  CHECK_THAT(home.exec(kDev, "true").err, contains("sandbox.dev is suspended") && contains("state: running"));
  CHECK_THAT(refusal_of(home, {"wake", kDev}), contains("state: running"));

  home.checked({"local", "down"});
  CHECK(state_of(home) == "suspended");
  CHECK(is_settled(home));

  home.apply(with_dev("state: running"));
  work.check_goes_on();
  CHECK(sandbox_subvolumes(home).size() == 1);
  CHECK(shares_blocks_with_template(home));
  CHECK(is_settled(home));

  home.checked({"destroy", "--auto-approve"});
  wait_until("its archives and the template's are gone", [&] {
    return files_below(home.agent_data(), "/archives/").empty() && files_below(home.agent_data(), "/packs/").empty();
  });
}

TEST_CASE("an idle sandbox is suspended with no drift, and its use wakes it") {
  Home home;
  home.apply(with_dev(""));
  Work work(home);
  const std::string id = home.sandbox(kDev)["id"].as_string();

  // Its caller is gone, and it runs for several times the limit.
  const Api api(home);
  api.checked("POST", fmt::format("/v1/sandboxes/{}/commands", id),
              Json::object({{"command", "sleep 7; touch /ended"}, {"background", true}}));
  home.apply(with_dev("idle_suspend: 2s, snapshots: {disk_every: 1s}"));
  await_state(home, "suspended");
  CHECK(sandbox_subvolumes(home).empty());
  CHECK(is_settled(home));

  home.apply(with_dev("env: {ROLE: late}, wake_on_use: false"));
  CHECK(state_of(home) == "suspended");
  CHECK_THAT(home.exec(kDev, "true").err, contains("wake_on_use") && contains("space wake"));

  home.apply(with_dev("env: {ROLE: late}"));
  home.kill_agent();
  CHECK(state_of(home) == "suspended");
  std::vector<Started> callers;
  callers.reserve(4);
  for (int count = 0; count < 4; ++count) {
    callers.push_back(home.start({"exec", kDev, "--", "sh", "-c", "echo $ROLE /ended*"}));
  }
  for (Started& caller : callers) CHECK(caller.finish().out == "late /ended\n");
  work.check_goes_on();
  CHECK(is_settled(home));
}

TEST_CASE("the API suspends a claimed sandbox, and a command or a resume wakes it") {
  const Home home;
  home.apply(with_dev("state: suspended", "pools: {agents: {template: tiny, warm: 1}}"));
  const Api api(home, {"--role", "run", "--fleet", "test"});
  const Json made = api.checked("POST", "/v1/sandboxes", Json::object({{"fleet", "test"}, {"pool", "agents"}}));
  const std::string id = made["id"].as_string();
  const std::string path = "/v1/sandboxes/" + id;
  Work work(home, id);
  CHECK(api.call("POST", path + "/backup/restore", Json::object()).code() == "no_backup");
  CHECK(Api(home, {"--role", "run", "--fleet", "other"}).call("POST", path + "/suspend").status == 404);
  CHECK(Api(home, {"--role", "read"}).call("POST", path + "/suspend").status == 403);

  const Json first = api.checked("POST", path + "/suspend");
  CHECK(first["suspended"] == Json(true));
  CHECK(api.checked("POST", path + "/suspend") == first);
  CHECK(api.checked("GET", path)["state"] == "suspended");
  CHECK(is_settled(home));
  work.check_goes_on();

  api.checked("POST", path + "/pause");
  api.checked("POST", path + "/suspend");
  CHECK(api.checked("POST", path + "/resume")["state"] == "running");
  work.check_goes_on();

  api.checked("POST", path + "/suspend");
  api.checked("DELETE", path);
  wait_until("its archives are gone", [&] { return files_below(home.agent_data(), "/archives/" + id).empty(); });

  // It was declared suspended, so it has never run.
  home.apply(with_dev(""));
  CHECK(shell(home, "hostname") == "dev");
}

TEST_CASE("slow: a suspended sandbox takes a new state, size and store, and its deleted self can be restored") {
  const Home home;
  home.apply(with_dev(""));
  Work work(home);

  home.checked({"suspend", kDev});
  home.apply(with_dev("state: paused"));
  CHECK(state_of(home) == "paused");

  const std::string other = fmt::format("stores: {{main: {{folder: {}}}}}\n", (home.scratch() / "other").string());
  home.apply(with_dev("state: suspended"));
  home.apply(with_dev("state: suspended, store: main", other));
  CHECK(state_of(home) == "suspended");
  wait_until("the first store has none of it",
             [&] { return files_below(home.agent_data(), "/archives/sandbox-").empty(); });
  home.apply(with_dev("store: main", other));
  work.check_goes_on();

  home.checked({"suspend", kDev});
  home.apply(with_dev("store: main, memory: 192MiB", other));
  CHECK(state_of(home) == "suspended");
  CHECK(std::stoi(shell(home, "awk '/MemTotal/ {print $2}' /proc/meminfo")) > 128 * 1024);
  work.check_only_files_remain();

  home.checked({"suspend", kDev});
  home.apply(with_dev("store: main, state: stopped", other));
  CHECK(state_of(home) == "stopped");
  home.apply(with_dev("store: main, state: suspended", other));

  CHECK_THAT(home.checked({"destroy", "--auto-approve"}), contains("its disk is kept"));
  home.kill_agent();
  home.write_manifest(with_dev("disk: 512MiB"));
  home.checked({"apply", "--auto-approve", "--restore", kDev});
  work.check_only_files_remain();
  CHECK(std::stoi(shell(home, "df -m / | awk 'END {print $2}'")) > 256);
  CHECK(is_settled(home));
}

TEST_CASE("slow: traffic keeps a sandbox awake, and it wakes under today's policy") {
  const World world;
  const Home home;
  const auto apply = [&](const std::string& keys, const std::string& host) {
    home.apply(with_dev("egress: web, " + keys, fmt::format("egress: {{web: {{allow: [{}]}}}}", host)));
  };
  apply("", "good.test");
  shell(home, R"(setsid sh -c 'for n in $(seq 20); do wget -qO /dev/null http://good.test/$n; sleep 0.5; done
                               touch /ended' > /dev/null 2>&1 < /dev/null &)");
  apply("idle_suspend: 4s", "good.test");
  await_state(home, "suspended");
  CHECK_THAT(world.site_log(), contains("/20"));

  apply("idle_suspend: never", "other.test");
  CHECK(state_of(home) == "suspended");
  CHECK(home.exec(kDev, "wget -qO- http://good.test/late").exit_code != 0);
  CHECK(home.exec(kDev, "ls /ended && wget -qO- http://other.test/").exit_code == 0);
  CHECK_THAT(world.site_log(), !contains("/late"));
}

TEST_CASE("slow: the agent gives back the memory that its transfers took") {
  const Home home;
  home.apply(with_dev("state: stopped"));
  write_file(home.scratch() / "data", random_bytes(96 << 20));
  run_checked({.argv = {"debugfs", "-w", "-R", "write data data", home.sandbox(kDev)["disk"].as_string()},
               .cwd = home.scratch()},
              5min);
  const MemoryWatch memory(home.agent_pid(), MemoryWatch::kAnonymous);
  for (int cycle = 0; cycle < 3; ++cycle) {
    home.checked({"suspend", kDev});
    home.checked({"wake", kDev});
  }
  memory.check_growth_below(Bytes::mib(32));
}

TEST_CASE("slow: twenty cycles of write, suspend and wake lose no file, and send little") {
  const Home home;
  home.apply(with_dev(""));
  Work work(home);
  std::string hashes;
  for (int cycle = 10; cycle < 30; ++cycle) {
    hashes += shell(home, fmt::format("head -c 100000 /dev/urandom > /cycle{0}; sha256sum /cycle{0}", cycle)) + '\n';
    const Json status = home.json({"suspend", kDev});
    if (cycle > 10) CHECK(status["sent_bytes"].as_integer() < status["stored_bytes"].as_integer() / 2);
  }
  CHECK(shell(home, "echo 3 > /proc/sys/vm/drop_caches; sha256sum /cycle*") + '\n' == hashes);
  work.check_goes_on();
  CHECK(sandbox_subvolumes(home).size() == 1);
  wait_until("one archive is left", [&] { return files_below(home.agent_data(), "/archives/sandbox-").size() == 1; });
}

}  // namespace
}  // namespace space::test
