#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

Json actions_of(const Json& plan) {
  Json actions = Json::object();
  for (const Json& change : plan["changes"].items()) actions.set(change["address"].as_string(), change["action"]);
  return actions;
}

}  // namespace

TEST_CASE("a fleet that uses every section is valid") {
  const Home home;
  home.write("fleet.yaml", R"(
    version: 1
    fleet: coding-agents
    variables:
      builders: {type: integer, default: 2}
    modules:
      index:
        source: builtin/package-index
        inputs: {hosts: [packages.example.com]}
    templates:
      python:
        from: {image: "python:3.12-slim"}
        files: {/etc/motd: {content: "hello\n"}}
        run: [pip install numpy]
        egress: ${{ module.index.policy }}
        revision: 1
        user: root
        cpus: 1
        memory: 512MiB
        disk: 4GiB
    egress:
      github-read:
        allow:
          - "*.githubusercontent.com"
          - {host: api.github.com}
      mirror:
        allow:
          - {host: mirror.example.com, upstream: "127.0.0.1:8443"}
    pools:
      agents:
        template: python
        warm: 4
        max: 50
        egress: [mirror, github-read]
    sandboxes:
      builder:
        count: ${{ var.builders }}
        template: python
        egress: mirror
        env: {ROLE: "builder-${{ count.index }}"}
        state: running
        lifecycle: {prevent_destroy: true}
    checks:
      builders-stay-off-github: {from: sandbox.builder, cannot_reach: "https://api.github.com/"}
    outputs:
      pool: ${{ pool.agents.name }}
    )");

  CHECK(home.checked({"validate"}) == "Fleet coding-agents is valid: 7 resources.\n");
}

TEST_CASE("a flag wins over a file, a file over the environment, and validate needs none of them") {
  Home home;
  home.write_manifest(R"(
    variables: {n: {type: integer}}
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes: {a: {template: tiny, count: "${{ var.n }}"}})");
  home.write("two.json", "\xEF\xBB\xBF{\"n\": 2}\r\n");
  home.write("three.yaml", "n: 3");
  const auto sandboxes = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), "validate");
    return home.json(arguments)["resources"].as_integer() - 1;
  };

  CHECK(home.json({"validate"})["unset_variables"] == Json::array({"n"}));
  home.environment()["SPACE_VAR_n"] = "1";
  home.environment()["SPACE_VAR_of_another_fleet"] = "1";
  CHECK(sandboxes({}) == 1);
  CHECK(sandboxes({"--var-file", "two.json"}) == 2);
  CHECK(sandboxes({"--var-file", "two.json", "--var-file", "three.yaml"}) == 3);
  CHECK(sandboxes({"--var", "n=4", "--var-file", "two.json"}) == 4);
}

TEST_CASE("instances keep their sandboxes as keys go and modules come, and bad input changes nothing") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  const std::string team = R"(
variables: {people: {type: list, default: [ann, bob, cy]}, spare: {type: integer, default: 0}}
templates: {tiny: {from: {builtin: busybox}}}
sandboxes:
  dev: {template: tiny, for_each: "${{ var.people }}", env: {OWNER: "${{ each.key }}"}}
  spare: {template: tiny, count: "${{ var.spare }}"}
outputs: {people: "${{ length(sandbox.dev) }}"}
)";
  home.apply(team);
  const Json id = home.sandbox(R"(sandbox.dev["cy"])")["id"];
  CHECK(actions_of(home.json({"plan", "--var", "people=[cy, bob]"})) ==
        Json::object({{R"(sandbox.dev["ann"])", "delete"}}));

  home.write("team/main.yaml", team);
  home.apply(R"(
    variables: {spare: {default: 0}}
    modules: {team: {source: ./team, inputs: {spare: "${{ var.spare }}"}}}
    moved: {sandbox.dev: module.team.sandbox.dev, template.tiny: module.team.template.tiny}
    outputs: {people: "${{ module.team.people }}"})");
  CHECK(home.sandbox(R"(module.team.sandbox.dev["cy"])")["id"] == id);
  CHECK(home.checked({"output", "people"}) == "3\n");

  for (const auto& [flag, expected] : std::map<std::string, std::string>{
           {"sprae=1", "unknown variable \"sprae\""},
           {"spare=x", "must be an integer"},
           {"spare=100001", "in sandbox.spare of module.team, included at fleet.yaml:"}}) {
    const Finished run = home.space({"apply", "--auto-approve", "--var", flag});
    CHECK(run.exit_code == 1);
    CHECK_THAT(run.err, contains(expected));
  }
  CHECK(home.json({"plan"})["has_changes"] == false);
}

TEST_CASE("slow: a guest gets a sensitive value and its host name, and no plan or listing shows the value") {
  Home home(Environment{{"SPACE_VAR_token", "hunter2"}});
  home.write_manifest(R"(
    variables: {token: {type: string, sensitive: true}}
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
    sandboxes: {dev: {template: tiny, for_each: [ann], env: {TOKEN: "Bearer ${{ var.token }}"}}})");
  const fs::path saved = home.scratch() / "plan";

  std::string shown = home.checked({"plan", "--out", saved.string()});
  shown += read_file(saved) + home.checked({"apply", saved.string()});
  shown += home.json({"show"}).dump();

  CHECK_THAT(shown, contains("Bearer (sensitive)") && !contains("hunter2"));
  CHECK(home.exec(R"(sandbox.dev["ann"])", "echo $TOKEN; hostname").out == "Bearer hunter2\ndev-ann\n");
}

}  // namespace space::test
