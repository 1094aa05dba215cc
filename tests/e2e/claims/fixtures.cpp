#include "tests/e2e/claims/fixtures.hpp"

#include <fmt/core.h>

#include <future>

#include "planner/state/session.hpp"
#include "support/base/text.hpp"

namespace space::test {

std::string with_pool(std::string_view keys, std::string_view more, int revision) {
  return fmt::format(
      "templates: {{tiny: {{from: {{builtin: busybox}}, memory: 128MiB, disk: 1GiB, revision: {0}, env: {{REVISION: "
      "'{0}'}}}}}}\npools: {{agents: {{template: tiny, {1}}}}}\n{2}\n",
      revision, keys, more);
}

Json wish(std::string_view members) {
  return Json::parse(fmt::format(R"({{"fleet": "test", "pool": "agents", "ttl_seconds": 3600{}{}}})",
                                 members.empty() ? "" : ", ", members));
}

std::string claim(const Api& api, std::string_view members) {
  return api.checked("POST", "/v1/sandboxes", wish(members))["id"].as_string();
}

std::string path_of(const std::string& id) { return "/v1/sandboxes/" + id; }

Lines listed_ids(const Api& api, const std::string& query) {
  Lines ids;
  const Json page = api.checked("GET", "/v1/sandboxes" + query);
  for (const Json& sandbox : page["items"].items()) ids.push_back(sandbox["id"].as_string());
  return ids;
}

Json pool_of(const Api& api) { return api.checked("GET", "/v1/pools")["items"].items().at(0); }

void await_ready(const Api& api, int members) {
  wait_until("the pool to have its members", [&] { return pool_of(api)["ready"] == members; });
}

std::string run_in(const Home& home, const std::string& id, const std::string& script) {
  const Finished finished = home.exec(id, script);
  return std::string(trim(finished.out + finished.err));
}

Lines sql(const Home& home, const std::string& statement) {
  Lines column;
  for (const planner::Row& row : planner::Session(home.database_url()).run(statement, {})) column.push_back(row.at(0));
  return column;
}

bool node_holds(const Home& home, const std::string& id) {
  const std::string log = read_file(home.agent_data() / "records.jsonl");
  std::vector<std::string_view> lines = split(log, '\n');
  lines.pop_back();
  bool is_held = false;
  for (const std::string_view line : lines) {
    const Json record = Json::parse(line);
    if (record["goal"]["id"] == id) is_held = record["goal"]["absent"] == false || record["finished"] == false;
  }
  return is_held;
}

void check_in_step(const Home& home) {
  const Json plan = home.json({"plan"});
  CHECK(plan["has_changes"] == false);
  CHECK_THAT(plan["warnings"].dump(), !contains("stray"));
  const Finished drift = home.space({"drift"});
  INFO(drift.out << drift.err);
  CHECK(drift.exit_code == 0);
}

void in_parallel(int threads, const std::function<void(int)>& work) {
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (int number = 0; number < threads; ++number) running.push_back(std::async(std::launch::async, work, number));
  for (auto& one : running) one.get();
}

}  // namespace space::test
