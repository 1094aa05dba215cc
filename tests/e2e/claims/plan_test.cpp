#include "tests/e2e/claims/fixtures.hpp"
#include "tests/kit/plan_schema.hpp"

namespace space::test {
namespace {

constexpr std::string_view kNoPool = "templates: {tiny: {from: {builtin: busybox}}}";

void check_plan_says(const Home& home, const std::string& words, const std::string& outcome, Arguments flags = {}) {
  flags.insert(flags.begin(), "plan");
  CHECK_THAT(home.checked(flags), contains(words));
  const Json plan = home.json(flags);
  CHECK(plan_schema_faults(plan).empty());
  CHECK_THAT(plan["changes"].dump(), contains(R"("claims":{"count":2,"outcome":")" + outcome));
  flags.insert(flags.end(), {"--format", "markdown"});
  CHECK_THAT(home.checked(flags), contains(words));
}

TEST_CASE("a plan says what becomes of claims, is not made stale by them, and a destroy ends them") {
  const Home home(without_vms());
  home.apply(with_pool("warm: 1"));
  const Api api(home);
  const Lines ids{claim(api), claim(api)};

  home.write_manifest(with_pool("warm: 2, egress: web", "egress: {web: {allow: [good.test]}}", 2));
  check_plan_says(home, "pool.agents will be updated in place (its 2 claimed sandboxes keep running)", "keep_running");
  CHECK_THAT(home.checked({"plan", "--out", home.scratch() / "plan"}),
             contains("+ pool.agents and its 2 claimed sandboxes gain good.test") &&
                 contains("Claimed sandboxes need 2 CPUs, 256MiB memory, 2GiB disk."));
  const std::string late = claim(api);
  home.checked({"apply", home.scratch() / "plan"});
  api.checked("DELETE", path_of(late));
  check_plan_says(home, "pool.agents will be deleted (its 2 claimed sandboxes end)", "end", {"--destroy"});

  home.write_manifest(kNoPool);
  check_plan_says(home, "(its 2 claimed sandboxes lose their network, and end at their time to live)", "lose_network");
  home.apply(kNoPool);
  CHECK(api.checked("GET", path_of(ids[0]))["pool"] == "pool.agents");
  CHECK(api.call("POST", "/v1/sandboxes", wish()).code() == "pool_not_found");
  const auto extend = [&](int seconds) {
    return api.call("POST", path_of(ids[0]) + "/extend", Json::object({{"ttl_seconds", seconds}}));
  };
  CHECK(extend(7200).code() == "pool_removed");
  CHECK(extend(1800).status == 200);
  check_in_step(home);

  home.apply("");
  CHECK(listed_ids(api) == ids);
  CHECK_THAT(home.checked({"plan", "--destroy"}), contains("Plan: 2 claimed sandboxes to end."));
  CHECK(plan_schema_faults(home.json({"plan", "--destroy"})).empty());
  home.checked({"destroy", "--auto-approve"});
  CHECK(sql(home, "SELECT id FROM space.claims").empty());
  CHECK_FALSE(node_holds(home, ids[0]));
}

TEST_CASE("claims follow their pool to a new address, and a targeted destroy ends only its own") {
  const Home home(without_vms());
  home.apply(std::string(kNoPool) + "\npools: {agents: {template: tiny}, builds: {template: tiny, max: 1}}");
  const Api api(home);
  const std::string agent = claim(api);
  const std::string build = claim(api, R"("pool": "builds")");
  home.apply(std::string(kNoPool) + "\npools: {agents: {template: tiny}, ci: {template: tiny, max: 1}}" +
             "\nmoved: [{from: pool.builds, to: pool.ci}]");
  CHECK(listed_ids(api, "?pool=ci") == Lines{build});
  CHECK(api.call("POST", "/v1/sandboxes", wish(R"("pool": "ci")")).code() == "pool_full");

  home.checked({"destroy", "--auto-approve", "--target", "pool.ci"});
  CHECK(listed_ids(api) == Lines{agent});
  CHECK_FALSE(node_holds(home, build));
}

}  // namespace
}  // namespace space::test
