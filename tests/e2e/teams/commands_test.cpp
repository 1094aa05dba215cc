#include <map>
#include <set>

#include "support/base/text.hpp"
#include "tests/e2e/cluster_kit/cluster.hpp"
#include "tests/e2e/teams/teams.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/replaced.hpp"

namespace space::test {
namespace {

Lines words_of(std::string_view text) {
  Lines words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// Each that `--help` leads to, such as "snapshot ls".
Lines all_commands(const Home& home) {
  Lines commands;
  for (Lines waiting{""}; !waiting.empty();) {
    const std::string command = waiting.back();
    waiting.pop_back();
    const std::string help = home.checked(words_of(command + " --help"));
    const size_t list = help.find("\nCommands:\n");
    if (list == std::string::npos) {
      commands.emplace_back(trim(command));
      continue;
    }
    for (const std::string_view line : split(std::string_view(help).substr(list), '\n')) {
      if (line.starts_with("  ") && !line.starts_with("   ")) waiting.push_back(command + ' ' + words_of(line).at(0));
    }
  }
  return commands;
}

// These ask no server, or are about this machine.
bool is_local(const std::string& command) {
  const std::set<std::string> local = {"agent", "completion", "doctor", "graph",    "init",   "install",
                                       "local", "schema",     "server", "validate", "version"};
  return local.contains(words_of(command).at(0));
}

// A command that needs more than these is refused as misused, which fails the test until it is given that here.
std::string arguments_of(const std::string& command) {
  const std::map<std::string, std::string> arguments = {{"apply", "--auto-approve"},
                                                        {"backup create", "$id"},
                                                        {"backup restore", "$id"},
                                                        {"backup show", "$id"},
                                                        {"claim", "jobs"},
                                                        {"cp", "$id:/etc/motd copy"},
                                                        {"credential reset", "--auto-approve"},
                                                        {"credential revoke", "api"},
                                                        {"credential set", "api"},
                                                        {"credential unset", "api"},
                                                        {"destroy", "--auto-approve"},
                                                        {"e2b env", "--fleet $fleet"},
                                                        {"egress suggest", "$id"},
                                                        {"exec", "$id -- true"},
                                                        {"explain", "sandbox.dev https://good.test/"},
                                                        {"logs", "$id"},
                                                        {"node cordon", "local"},
                                                        {"node drain", "local"},
                                                        {"node rm", "local"},
                                                        {"node token revoke", "$id"},
                                                        {"node uncordon", "local"},
                                                        {"port-forward", "$id 0:80"},
                                                        {"release", "$id"},
                                                        {"shell", "$id"},
                                                        {"snapshot create", "$id"},
                                                        {"snapshot fork", "$id"},
                                                        {"snapshot restore", "$id $id"},
                                                        {"snapshot rm", "$id"},
                                                        {"state rm", "sandbox.dev"},
                                                        {"state show", "$id"},
                                                        {"suspend", "$id"},
                                                        {"token create", "--role read --fleet $fleet"},
                                                        {"token revoke", "$id"},
                                                        {"wake", "$id"}};
  return arguments.contains(command) ? arguments.at(command) : "";
}

// What red is told in that fleet's folder.
std::string told(const Teams& teams, const std::string& command, const std::string& fleet, const std::string& id) {
  const std::string line = replaced(replaced(command + ' ' + arguments_of(command), "$fleet", fleet), "$id", id);
  const Finished finished = teams.as(teams.red(), fleet, words_of(line), "a-value-from-red");
  return std::to_string(finished.exit_code) + '\n' + finished.out + finished.err;
}

TEST_CASE("slow: no command through a server shows one team anything of another, or lets it change that") {
  Teams teams;
  teams.add_blue();
  const Team& blue = teams.blue();
  const Home& host = teams.host();
  for (const char* file : {"fleet.yaml", "motd"}) {
    const std::string text = replaced(read_file(host.fleet() / "blue" / file), "BLUE", "TEAL");
    host.write(fs::path(kNobody) / file, replaced(text, "blue", kNobody));
  }
  const auto state_of_blue = [&] { return teams.checked(blue, {"ls"}) + teams.checked(blue, {"credential", "ls"}); };
  const std::string before = state_of_blue();
  const Lines commands = all_commands(host);
  REQUIRE(commands.size() > 60);

  for (const std::string& command : commands) {
    if (is_local(command)) continue;
    const bool takes_id = arguments_of(command).find("$id") != std::string::npos;
    for (const std::string& id : takes_id ? blue.ids : Lines{blue.claim}) {
      INFO(command << " with " << id);
      const std::string of_blue = told(teams, command, blue.name, id);
      const std::string of_nobody = told(teams, command, kNobody, decoy_of(id));
      CHECK(replaced(replaced(of_blue, id, decoy_of(id)), blue.name, kNobody) == of_nobody);
      CHECK_THAT(of_nobody, !contains("--help"));
      check_shows_nothing_of(blue, of_nobody);
    }
  }

  CHECK(state_of_blue() == before);
}

void check_own_values(Teams& teams) {
  const Team& red = teams.red();
  const auto listed = [&](const Team& team) { return teams.checked(team, {"credential", "ls", "--format", "json"}); };
  const std::string of_blue = listed(teams.blue());
  CHECK(teams.checked(red, {"credential", "revoke", "api"}) == "Revoked credential.api for fleet red.\n");
  CHECK(teams.checked(red, {"credential", "set", "api", "--pool", "jobs"}, "a-value-for-jobs\n") ==
        "Set credential.api for pool.jobs.\n");
  const Json values = Json::parse(listed(red));
  REQUIRE(values.items().size() == 2);
  CHECK(values.items()[0]["status"] == "revoked");
  CHECK(values.items()[1]["holder"] == "pool.jobs");
  CHECK(teams.checked(red, {"credential", "unset", "api"}) == "Unset credential.api for fleet red.\n");
  CHECK(listed(teams.blue()) == of_blue);

  const Api pipeline(teams.host(), {"--role", "apply", "--fleet", "red"});
  const auto status_for = [&](const char* body) {
    return pipeline.call("POST", "/v1/fleets/red/credentials", Json::parse(body)).status;
  };
  CHECK(status_for(R"({"action": "revoke", "name": "api", "pool": "jobs"})") == 200);
  CHECK(status_for(R"({"action": "unset", "name": "api", "pool": "jobs"})") == 403);
  CHECK(status_for(R"({"action": "set", "name": "api", "value": "a-value-again"})") == 403);

  CHECK_THAT(teams.as(red, "red", {"credential", "set", "apj"}, "a-long-value").err,
             contains("did you mean credential.api?"));
  CHECK_THAT(teams.as(red, "red", {"credential", "ls", "--installation"}).err, contains("cannot go through a server"));
  const auto code_for = [&](const char* body) {
    return red.api.call("POST", "/v1/fleets/red/credentials", Json::parse(body)).code();
  };
  CHECK(code_for(R"({"action": "set", "name": "api", "value": "short"})") == "bad_secret");
  CHECK(code_for(R"({"action": "set", "name": "api"})") == "usage");
  CHECK(code_for(R"({"action": "unset", "name": "api", "pool": "jobs", "sandbox": "dev"})") == "usage");
  CHECK(code_for(R"({"action": "unset", "name": "api", "pool": ""})") == "not_found");
}

void sql(const Home& host, const std::string& statement) {
  run_checked({.argv = {"psql", host.database_url(), "-c", statement}}, 60s);
}

TEST_CASE("slow: a team keeps its own credentials and audit log, and no apply tells it of another") {
  Teams teams;
  teams.add_blue();
  const Team& red = teams.red();
  Home& host = teams.host();

  check_own_values(teams);
  CHECK_THAT(host.server_log(), contains("editCredential") && !contains("a-value-for-jobs"));

  sql(host, R"(
    INSERT INTO space.audit
    SELECT now() - n * interval '1 second', fleet, n, 'local', fleet, 'sandbox-a', 'sandbox.dev', 'dns', n || '.test', 0,
           '', '', 'unlisted', '', '', '', '', 1
    FROM unnest(ARRAY['red', 'blue']) AS fleet, generate_series(1, 2500) AS n)");
  for (const char* flags : {"--format json", "--format csv --since 7d --limit 3", "--host 7.test --outcome refused"}) {
    INFO(flags);
    const std::string remote = teams.checked(red, words_of(std::string("audit ") + flags));
    CHECK(remote.find("red") != std::string::npos);
    CHECK((remote == host.checked(words_of(std::string("audit --fleet red ") + flags))));
  }

  // The operator applies red's fleet, and with it a change of blue's permits.
  host.write("operator.yaml",
             replaced(read_file(host.fleet() / "operator.yaml"), "blue/store/]", "blue/store/, /blue/]"));
  host.write("red/more.yaml", "outputs: {more: 1}");
  host.environment()["SPACE_OPERATOR_FILE"] = host.fleet() / "operator.yaml";
  CHECK_THAT(host.checked({"apply", "red", "--auto-approve"}), contains("fleets.blue.stores"));
  for (const char* format : {"text", "json"}) {
    check_shows_nothing_of(teams.blue(), teams.checked(red, {"history", "2", "--format", format}));
  }

  sql(host, "UPDATE space.credential_values SET sealed = reverse(sealed) WHERE fleet = 'blue'");
  host.environment()["RED_API_TOKEN"] = "a-later-value";
  const Finished applied = teams.as(red, "red", {"apply", "--auto-approve"});
  CHECK(applied.exit_code == 0);
  check_shows_nothing_of(teams.blue(), applied.out + applied.err);
  CHECK_THAT(host.server_log(), contains("in fleet blue was altered"));
}

TEST_CASE("slow: in a private cluster, neither placement nor a silent node tells one team of another") {
  Cluster cluster({.vms = true, .operator_file = "shared: true\nprivate: true"});
  Home& host = cluster.home();
  Home red(Api(cluster.server_url(), cluster.api().ca(),
               std::string(trim(host.checked({"token", "create", "--role", "apply", "--fleet", "test"}))))
               .environment());
  red.write_manifest(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    sandboxes: {dev: {template: tiny}})");
  const auto memory_of = [&](const char* key) {
    const Json plan = red.json({"plan"});
    int64_t sum = 0;
    for (const Json& node : plan["placement"]["nodes"].items()) sum += node["memory"][key].as_integer();
    return sum;
  };
  const int64_t offered = memory_of("capacity");

  host.apply(
      "version: 1\nfleet: blue\ntemplates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}\nsandboxes: {secret: "
      "{template: tiny}}");

  CHECK(memory_of("other_fleets") == 0);
  CHECK(memory_of("capacity") == offered - (128 << 20));

  cluster.kill_agent(cluster.node_of("sandbox.secret"));
  red.write_manifest("credentials: {api: {from: {env: API_TOKEN}}}");
  red.environment()["API_TOKEN"] = "a-value-of-red";
  CHECK_THAT(red.space({"apply", "--auto-approve"}).err,
             contains("NOT IN FORCE on 1 node") && !contains("blue") && !contains("secret"));
}

}  // namespace
}  // namespace space::test
