#include <fmt/core.h>

#include <cstdlib>

#include "planner/state/session.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

constexpr Duration kLimit = 15min;
constexpr std::string_view kStaging = "fleets/staging/fleet.yaml";

// Debian's, which has its python3-yaml, need not be the first on the PATH.
std::string python_with_yaml() {
  for (const char* python : {"python3", "/usr/bin/python3"}) {
    if (find_program(python) && run({.argv = {python, "-c", "import yaml"}}, kLimit).exit_code == 0) return python;
  }
  FAIL("no Python here has PyYAML, which `./dev test` installs");
  return {};
}

int64_t port_in(const std::string& url) { return parse_integer(url.substr(url.rfind(':') + 1)).value(); }

// The embedded database listens on nothing else.
std::string sql_socket(const Home& home) {
  REQUIRE(
      planner::Session(home.database_url()).run("SELECT current_setting('listen_addresses')", {}).at(0).at(0).empty());
  return home.path() / "postgres/.s.PGSQL.5432";
}

struct PipelineRun {
  Json json;

  // Such as "plan staging: success".
  Lines jobs() const {
    Lines lines;
    for (const auto& [name, status] : json["jobs"].members()) lines.push_back(name + ": " + status.as_string());
    return lines;
  }
  std::string comment(size_t index) const { return json["comments"].items().at(index).as_string(); }
  std::string shown() const { return json["summary"].as_string() + json["log"].as_string(); }
};

// examples/gitops as a git repository, whose runners reach the server of a node that boots nothing.
class Team {
 public:
  explicit Team(std::string service) : service_(std::move(service)) {
    fs::copy(source_folder() / "examples/gitops", home.fleet(), fs::copy_options::recursive);
    git({"init", "-q", "-b", "main"});
    commit();
  }

  void git(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com"});
    run_checked({.argv = arguments, .env = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}, .cwd = home.fleet()}, kLimit);
  }

  void change(const fs::path& file, std::string_view from, std::string_view to) const {
    std::string text = read_file(home.fleet() / file);
    REQUIRE_THAT(text, contains(std::string(from)));
    home.write(file, text.replace(text.find(from), from.size(), to));
    commit();
  }

  PipelineRun on(const std::string& event) const {
    if (settings_.is_null()) settings_ = start_server();
    Spawn spawn = home.command({});
    spawn.argv = {python_, "-B", source_folder() / "tests/e2e/pipelines/pipeline.py", service_, event};
    spawn.argv.insert(spawn.argv.end(), {home.fleet(), home.scratch()});
    spawn.env["PATH"] = fmt::format("{}:{}", build_folder().string(), std::getenv("PATH"));
    PipelineRun ran{Json::parse(run_checked(spawn, kLimit, settings_.dump()))};
    CHECK(ran.json["reached"] == Json::array({"server"}));
    UNSCOPED_INFO(fmt::format("{}:\n{}", event, ran.shown()));
    return ran;
  }

  bool is_applied(const std::string& fleet) const { return home.space({"drift", "fleets/" + fleet}).exit_code == 0; }

  Home home{{{"SPACE_ACCEL", "none"}}};

 private:
  void commit() const {
    git({"add", "-A"});
    git({"commit", "-q", "-m", "Change the fleets"});
  }

  Json start_server() const {
    const Api planner(home, {"--role", "plan", "--name", "reviews"});
    const Api applier(home, {"--role", "apply", "--name", "merges"});
    const Json status = home.json({"local", "status"});
    const std::string database = sql_socket(home);
    return Json::object(
        {{"variables", Json::object({{"SPACE_SERVER", planner.url()}, {"SPACE_CA", read_file(planner.ca())}})},
         {"plan_token", planner.token()},
         {"apply_token", applier.token()},
         {"home", home.path().string()},
         {"places", Json::object({{"server", port_in(planner.url())},
                                  {"node", port_in(status["agent"]["url"].as_string())},
                                  {"database", database}})}});
  }

  std::string service_;
  mutable Json settings_;
  std::string python_ = python_with_yaml();
};

void check_pull_request(const Team& team) {
  CHECK(team.on("fork").jobs().empty());

  const PipelineRun opened = team.on("pull_request");
  REQUIRE(opened.jobs() == Lines{"plan production: success", "plan staging: success"});
  CHECK_THAT(opened.comment(0), contains("fleets/staging") && contains("nightly.example.com"));
  CHECK_THAT(opened.comment(1), contains("fleets/production") && contains("module.team.pool.agents"));

  team.change(kStaging, "builders: 1", "builders: many");
  const PipelineRun broken = team.on("pull_request");
  CHECK(broken.jobs() == Lines{"plan production: success", "plan staging: failure"});
  CHECK(broken.json["comments"].items().size() == 2);
  CHECK_THAT(broken.comment(0), contains("There is no plan for `fleets/staging`"));
  CHECK_THAT(broken.shown(), contains("fleets/staging/fleet.yaml:8:"));
  team.change(kStaging, "builders: many", "builders: 1");
}

// Both fleets are as the repository says.
void check_nightly(const Team& team) {
  CHECK(team.on("schedule").jobs() == Lines{"drift production: success", "drift staging: success"});

  team.home.checked({"state", "rm", "module.team.sandbox.builder[0]", "-C", "fleets/staging"});
  const PipelineRun nightly = team.on("schedule");
  CHECK(nightly.jobs() == Lines{"drift production: success", "drift staging: failure"});
  CHECK_THAT(nightly.shown(), contains("Strays") && contains("space import"));
  CHECK(nightly.json["artifacts"].items().size() == 2);
}

// Someone applies by hand while a plan that widens staging waits. Returns the run after the approval.
PipelineRun approve_too_late(const Team& team) {
  team.change(kStaging, "nightly.example.com", "nightly.example.com, other.example.com");
  team.on("push");
  team.git({"revert", "--no-edit", "HEAD"});
  team.change(kStaging, "warm: 0", "warm: 1");
  team.home.checked({"apply", "fleets/staging", "--auto-approve"});
  return team.on("approve");
}

TEST_CASE("GitHub's workflows comment on a pull request, apply a merge, wait for approvals and report drift") {
  const Team team("github");
  check_pull_request(team);

  REQUIRE(team.on("push").jobs() == Lines{"staging/approved: waiting", "staging/plan: success"});
  CHECK_FALSE(team.is_applied("staging"));
  CHECK(team.on("approve").json["jobs"]["production/approved"] == "waiting");
  CHECK(team.is_applied("staging"));
  REQUIRE(team.on("approve").json["jobs"]["production/approved"] == "success");
  CHECK_THAT(team.home.checked({"history", "--fleet", "production"}), contains("via token merges"));

  team.change(kStaging, "warm: 1", "warm: 0");
  CHECK(team.on("push").jobs() == Lines{"production/plan: success", "staging/plan: success"});
  CHECK(team.is_applied("staging"));

  const PipelineRun stale = approve_too_late(team);
  CHECK(stale.jobs() == Lines{"staging/approved: failure", "staging/plan: success"});
  CHECK_THAT(stale.shown(), contains("::error::") && contains("revision"));

  // An old run is started again. Its plan only shrinks a pool.
  team.git({"checkout", "-q", "HEAD~1"});
  const PipelineRun behind = team.on("push");
  CHECK(behind.jobs() == Lines{"staging/approved: waiting", "staging/plan: success"});
  CHECK_THAT(behind.shown(), contains("behind"));
  team.git({"checkout", "-q", "main"});

  check_nightly(team);
}

TEST_CASE("GitLab's jobs comment on a merge request, apply a merge, wait for approvals and report drift") {
  const Team team("gitlab");
  check_pull_request(team);

  REQUIRE(team.on("push").jobs() == Lines{"deploy-production: warning", "deploy-staging: warning"});
  CHECK_FALSE(team.is_applied("staging"));
  REQUIRE(team.on("approve").jobs() == Lines{"approve-production: success", "approve-staging: success",
                                             "deploy-production: warning", "deploy-staging: warning"});

  team.change(kStaging, "warm: 1", "warm: 0");
  CHECK(team.on("push").jobs() == Lines{"deploy-production: success", "deploy-staging: success"});
  CHECK(team.is_applied("staging"));

  const PipelineRun stale = approve_too_late(team);
  CHECK(stale.json["jobs"]["approve-staging"] == "failure");
  CHECK_THAT(stale.shown(), contains("revision"));

  check_nightly(team);
}

TEST_CASE("the workflows pass actionlint") {
  const char* installed = std::getenv("SPACE_ACTIONLINT");
  const std::optional<fs::path> actionlint = find_program(installed != nullptr ? installed : "actionlint");
  if (!actionlint) {
    WARN("SKIPPED: actionlint is not on the PATH, and `./dev test` found no micromamba to install it with");
    return;
  }
  const Team team("github");

  const Finished linted = run({.argv = {*actionlint, "-verbose"}, .cwd = team.home.fleet()}, kLimit);
  INFO(linted.out);
  CHECK(linted.exit_code == 0);
  CHECK_THAT(linted.err, contains("Found 0 errors in 4 files"));
}

}  // namespace
}  // namespace space::test
