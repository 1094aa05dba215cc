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

}  // namespace
}  // namespace space::test
