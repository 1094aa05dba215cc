#include "tests/e2e/teams/teams.hpp"

#include <sys/mount.h>

#include "tests/kit/readme.hpp"

namespace space::test {
namespace {

constexpr const char* kTeamsFolder = "/srv";
enum Block { kOperator, kRed, kBlue };

Api api_of(const Home& host, const std::string& team) {
  const std::string token = run_checked(
      {.argv = {"bash", "-c", "source " + team + ".env; printf %s $SPACE_TOKEN"}, .cwd = host.fleet()}, 60s);
  const Json status = host.json({"local", "status"});
  return {status["server"].as_string(), status["ca"].as_string(), token};
}

void add_ids(const Json& items, Lines& ids) {
  for (const Json& item : items.items()) ids.push_back(item["id"].as_string());
}

}  // namespace

Teams::Teams(Vms vms) : vms_(vms) {
  check_errno(mount("teams", kTeamsFolder, "tmpfs", 0, nullptr), "give the test a folder for the teams' keys");
  Environment environment{{"SPACE_VAR_api_host", "good.test"}};
  if (vms == Vms::kNone) environment["SPACE_ACCEL"] = "none";
  const Home& home = host_.emplace(environment);
  fs::copy(source_folder() / "examples/two-teams", home.fleet(), fs::copy_options::recursive);
  follow_readme(home.command({}), kOperator);
  follow_readme(home.command({}), kRed);
  red_.emplace(furnish("red"));
}

Teams::~Teams() {
  host_.reset();
  umount2(kTeamsFolder, MNT_DETACH);
}

void Teams::add_blue() {
  CHECK_THAT(follow_readme(host().command({}), kBlue),
             contains("\nblue ") && !contains("\nred ") && contains("refused"));
  blue_.emplace(furnish("blue"));
}

Team Teams::furnish(const std::string& name) {
  Team team{.name = name, .api = api_of(host(), name)};
  const Api& api = team.api;
  const Json wish = Json::object({{"fleet", name}, {"pool", "jobs"}, {"ttl_seconds", 3600}});
  team.operation = api.call("POST", "/v1/sandboxes", wish, {{"Prefer", "respond-async"}}).json()["id"].as_string();
  wait_until("the claim", [&] { return api.checked("GET", "/v1/operations/" + team.operation)["state"] != "running"; });
  team.claim = api.checked("GET", "/v1/operations/" + team.operation)["result"]["id"].as_string();
  team.declared =
      api.checked("GET", "/v1/sandboxes?address=sandbox.dev&fleet=" + name)["items"].items().at(0)["id"].as_string();
  const Json creation = Json::object({{"templateID", "jobs"}, {"timeout", 3600}});
  team.e2b_sandbox = api.call("POST", "/sandboxes", creation, {{"X-API-Key", api.token()}}).json();
  team.ids = {team.claim, team.operation, team.e2b_sandbox["sandboxID"].as_string()};
  add_ids(api.checked("GET", "/v1/fleets/" + name)["resources"], team.ids);
  add_ids(api.checked("GET", "/v1/tokens")["items"], team.ids);
  if (vms_ == Vms::kReal) {
    checked(team, {"exec", "sandbox.dev", "--", "sh", "-c",
                   "wget -qO- https://good.test/login && ! wget -qO- http://" + name + ".other.test/"});
    host().checked({"audit"});  // collects the entries now
    team.snapshot = trim(checked(team, {"snapshot", "create", team.claim, "--name", name + "-start"}));
    team.ids.push_back(team.snapshot);
    team.ids.push_back(api.checked("POST", "/v1/sandboxes/" + team.declared + "/backup")["archive"].as_string());
  }
  wait_until("the pool to refill",
             [&] { return api.checked("GET", "/v1/pools")["items"].items().at(0)["ready"] == 1; });
  return team;
}

Finished Teams::as(const Team& team, const std::string& folder, const Arguments& arguments,
                   std::string_view input) const {
  const Home& home = host_.value();
  Spawn spawn = home.command(arguments);
  spawn.cwd /= folder;
  spawn.env.merge(team.api.environment());
  spawn.env["SPACE_HOME"] = home.scratch() / "elsewhere";
  return run(spawn, 15min, input);
}

std::string Teams::checked(const Team& team, const Arguments& arguments, std::string_view input) const {
  const Finished finished = as(team, team.name, arguments, input);
  INFO(join(arguments, " ") << "\n" << finished.out << finished.err);
  REQUIRE(finished.exit_code == 0);
  return finished.out;
}

std::string decoy_of(std::string id) {
  id.back() = id.back() == 'a' ? 'b' : 'a';
  return id;
}

void check_shows_nothing_of(const Team& team, const std::string& text) {
  CHECK_THAT(to_lower(text), !contains(team.name));
  for (const std::string& id : team.ids) CHECK_THAT(text, !contains(id));
}

}  // namespace space::test
