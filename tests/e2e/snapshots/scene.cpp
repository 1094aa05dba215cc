#include "tests/e2e/snapshots/scene.hpp"

#include <fmt/core.h>

#include "support/base/text.hpp"

namespace space::test {

std::string dev_with(const std::string& keys) {
  return fmt::format("{}sandboxes: {{dev: {{template: tiny, {}}}}}\n", kTiny, keys);
}

std::string run_in(const Home& home, const std::string& sandbox, const std::string& script) {
  return std::string(trim(home.checked({"exec", sandbox, "--", "sh", "-ec", script})));
}

void start_counter(const Home& home, const std::string& sandbox) {
  run_in(home, sandbox, R"(
    echo 0 > /dev/shm/count
    setsid sh -c 'while echo $((n += 1)) > /dev/shm/next; do mv /dev/shm/next /dev/shm/count; sleep 0.3; done' \
      < /dev/null > /dev/null 2>&1 &
    until [ -s /dev/shm/count ] && [ $(cat /dev/shm/count) -gt 0 ]; do sleep 0.1; done)");
}

int64_t count_in(const Home& home, const std::string& sandbox) {
  return parse_integer(run_in(home, sandbox, "cat /dev/shm/count || true")).value_or(-1);
}

void check_counts_on(const Home& home, const std::string& sandbox) {
  const int64_t first = count_in(home, sandbox);
  REQUIRE(first > 0);
  wait_until("it has counted on", [&] { return count_in(home, sandbox) > first; });
}

Json take(const Home& home, const std::string& sandbox, const Arguments& flags) {
  Arguments arguments{"snapshot", "create", sandbox};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return home.json(arguments);
}

std::string id_of(const Json& thing) { return thing["id"].as_string(); }

std::vector<std::string> listed(const Home& home, const std::string& key, const Json& value) {
  std::vector<std::string> ids;
  const Json all = home.json({"snapshot", "ls"});
  for (const Json& snapshot : all.items()) {
    if (snapshot[key] == value) ids.push_back(id_of(snapshot));
  }
  return ids;
}

fs::path disk_of(const Home& home, const std::string& sandbox) {
  return home.agent_data() / "store" / id_of(home.sandbox(sandbox)) / "disk.img";
}

fs::path folder_of(const Home& home, const std::string& snapshot_id) {
  return home.agent_data() / "store" / ("@" + snapshot_id);
}

void kill_vm(const Home& home, const std::string& sandbox) {
  Process::adopt(identify_process(from_json<pid_t>(home.sandbox(sandbox)["pid"])).value()).value().kill();
}

void check_no_drift(const Home& home) {
  const Finished drift = home.space({"drift"});
  CAPTURE(drift.out, drift.err);
  CHECK(drift.exit_code == 0);
  CHECK_THAT(drift.out + drift.err, !contains("snap-"));
}

}  // namespace space::test
