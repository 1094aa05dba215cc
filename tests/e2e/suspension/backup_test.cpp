#include <fcntl.h>
#include <fmt/core.h>

#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/suspension/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("slow: backups are taken on schedule, are drift once overdue, and bring back a lost disk") {
  const Home home;
  const fs::path folder = home.scratch() / "store";
  const std::string store = fmt::format("stores: {{main: {{folder: {}}}}}\n", folder.string()) + key_in_file(home);
  home.apply(with_dev("store: main, key: main", store));
  Work work(home);
  const Json before = home.sandbox(kDev);
  CHECK_THAT(refusal_of(home, {"backup", "restore", kDev}), contains("has no backup"));

  home.apply(with_dev("store: main, key: main, snapshots: {backup_every: 3s}", store));
  const Api api(home, {"--role", "read"});
  const auto recorded = [&] {
    return api.checked("GET", fmt::format("/v1/sandboxes/{}/backup", before["id"].as_string()));
  };
  wait_until("state has a backup", [&] { return !recorded()["archive"].is_null(); });
  CHECK(home.sandbox(kDev)["pid"] == before["pid"]);
  CHECK_THAT(home.checked({"show", kDev}), contains("backup: taken at"));
  CHECK(is_settled(home));

  const std::string key = read_file(home.scratch() / "key");
  fs::remove(home.scratch() / "key");
  wait_until("state says that it is overdue", [&] { return recorded()["overdue"].as_bool(); });
  const Json drift = home.json({"drift"});
  CHECK_THAT(drift["findings"].dump(), contains("backup_overdue") && contains("the last upload failed"));
  write_file(home.scratch() / "key", key);
  wait_until("it has caught up", [&] { return !recorded()["overdue"].as_bool(); });

  home.apply(with_dev("store: main, key: main", store));
  home.checked({"backup", "create", kDev});
  shell(home, fmt::format("rm /work/1; {}", Work::kNextCount));
  Process::adopt(identify_process(from_json<pid_t>(before["pid"])).value())->kill();
  fs::remove(before["disk"].as_string());
  CHECK_THAT(home.space({"drift"}).out, contains("disk"));

  home.checked({"backup", "restore", kDev});
  work.check_goes_on();
  CHECK(is_settled(home));
  home.checked({"backup", "restore", kDev, "--from-disk"});
  work.check_only_files_remain();
  wait_until("one archive is left", [&] { return files_below(folder, "/archives/sandbox-").size() == 1; });
}

TEST_CASE("slow: a restore that fails leaves the sandbox its own, newer disk") {
  const Home home;
  home.apply(with_dev(""));
  const Work work(home);
  home.apply(with_dev("state: stopped"));
  const fs::path disk = home.sandbox(kDev)["disk"].as_string();
  const auto write_start = [&](const std::string& bytes) { write_all(Fd::open(disk, O_WRONLY).get(), bytes); };
  std::string start(4096, '\0');
  REQUIRE(read_some(Fd::open(disk, O_RDONLY).get(), start) == start.size());
  // The backup has no superblock.
  write_start(std::string(start.size(), '\0'));
  home.checked({"backup", "create", kDev});
  write_start(start);
  home.apply(with_dev(""));

  CHECK_THAT(refusal_of(home, {"backup", "restore", kDev}), contains("keeps its own disk"));
  CHECK(state_of(home) == "running");
  work.check_only_files_remain();
  CHECK(sandbox_subvolumes(home).size() == 1);
}

TEST_CASE("slow: after the loss of its node, a new sandbox goes on from what its predecessor left in the store") {
  Home home;
  const fs::path folder = home.scratch() / "store";
  const std::string shelves = fmt::format("stores: {{main: {{folder: {}}}}}\n", folder.string()) + key_in_file(home);
  const std::string manifest = with_dev("store: main, key: main, count: 2", shelves);
  const std::string first = "sandbox.dev[0]";
  home.apply(manifest);
  Work work(home, first);
  const std::string lost = home.json({"suspend", first})["archive"].as_string();
  CHECK_THAT(refusal_of(home, {"backup", "restore", "sandbox.dev[1]", "--predecessor"}),
             contains("no earlier sandbox.dev[1] has left an archive"));
  home.checked({"backup", "create", "sandbox.dev[1]"});

  home.checked({"local", "down"});
  fs::remove_all(home.agent_data());
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("space state rm"));
  home.checked({"state", "rm", "*"});
  home.apply(manifest);
  CHECK_THAT(refusal_of(home, {"backup", "restore", first}), contains("--predecessor"));

  const Api api(home);
  home.environment().merge(api.environment());
  home.checked({"backup", "restore", first, "--predecessor"});
  for (const auto& [name, value] : api.environment()) home.environment().erase(name);
  work.check_goes_on();
  CHECK(is_settled(home));
  home.checked({"suspend", first});
  work.check_goes_on();
  CHECK(files_below(folder, lost).size() == 1);
}

}  // namespace
}  // namespace space::test
