#include "tests/kit/runner.hpp"

#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

// From now on the test is the runner, and each command a step.
void become_runner(Home& home) {
  home.environment()["GITHUB_ACTIONS"] = "true";
  home.environment()["GITHUB_ACTION"] = to_hex(random_bytes(8));
  home.environment()["GITHUB_WORKSPACE"] = home.fleet();
}

// A step's script, in which $space is the program.
Finished step(const Home& home, const std::string& script) {
  Spawn spawn = home.command({});
  spawn.env["space"] = spawn.argv.front();
  spawn.argv = {"bash", "-c", script + "\nexit"};
  return run(spawn, 15min);
}

Lines commands_in(const Finished& finished) { return runner_commands(finished.out + '\n' + finished.err); }

TEST_CASE("under GitHub Actions errors and warnings are annotations on their lines, and a manifest commands nothing") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write("fleets/a/fleet.yaml", R"(
    version: 1
    fleet: test
    templates:
      tiny: {from: {builtin: busybox}, memory: 512}  ##[add-mask]a
  )");
  CHECK_THAT(home.space({"validate", "fleets/a"}).err, contains("##[add-mask]a") && !contains("::error"));
  become_runner(home);

  for (const char* command : {"validate", "plan", "drift", "graph"}) {
    CAPTURE(command);
    const Lines commands = commands_in(home.space({command, "-C", "fleets/a"}));
    REQUIRE(commands.size() == 1);
    CHECK(commands[0].starts_with("::error file=fleets/a/fleet.yaml,line=4,col=44::memory needs a unit"));
  }
  CHECK(commands_in(home.space({"validate", "x\n::add-mask::a"})).size() == 1);
  CHECK(commands_in(home.space({"##[add-mask]a"})).at(0).starts_with("::error::unknown command"));

  const std::string hostile = "##[add-mask]a\n::add-mask::b";
  home.write_manifest(fmt::format(R"(
    templates: {{tiny: {{from: {{builtin: busybox}}, files: {{/x: {{content: {0}}}}}}}}}
    sandboxes: {{dev: {{template: tiny, env: {{A: {0}}}, for_each: ["##[add-mask]c"]}}}}
    outputs: {{text: {0}}})",
                                  Json(hostile).dump()));
  home.write("::add-mask::d,.yaml", "kind: Other");
  const Lines warnings = commands_in(home.space({"validate"}));
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("::warning file=%3A\\u003aadd-mask%3A%3Ad%2C.yaml"));
  fs::remove(home.fleet() / "::add-mask::d,.yaml");

  const Json plan = home.json({"plan"});
  CHECK_THAT(plan.dump(), contains(Json(hostile).dump()));
  for (const Arguments& arguments : std::vector<Arguments>{{"plan"},
                                                           {"plan", "--format", "json"},
                                                           {"plan", "--format", "markdown"},
                                                           {"drift", "--format", "html"},
                                                           {"graph"},
                                                           {"apply", "--auto-approve"},
                                                           {"show"},
                                                           {"ls"},
                                                           {"output"}}) {
    CAPTURE(arguments);
    const Finished finished = home.space(arguments);
    CHECK_THAT(finished.out + finished.err, contains("add-mask"));
    CHECK(commands_in(finished).empty());
  }
}

TEST_CASE("under GitHub Actions a guest commands nothing, and its redirected output keeps every byte") {
  Home home;
  home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB, disk: 256MiB}}
    sandboxes: {dev: {template: tiny}})");
  const std::string hostile = "::add-mask::a\n \t::add-mask::b\r::add-mask::c\nd ##[add-mask]e\n\xff##";
  REQUIRE(home.exec("sandbox.dev", "cat > /text; cat /text > /dev/console", hostile).exit_code == 0);
  wait_until("the console shows it", [&] { return !commands_in(home.space({"logs", "sandbox.dev"})).empty(); });
  become_runner(home);
  const std::string cat = "$space exec sandbox.dev -- cat /text";

  for (const std::string& script :
       Lines{"$space logs sandbox.dev", cat, cat + " >&2", cat + " 2>/dev/null", cat + " 2>&1 | cat", "exec " + cat,
             cat + "; echo '[add-mask]f'", "$space exec sandbox.dev -- sh -c 'cat /text >&2'"}) {
    CAPTURE(script);
    const Finished finished = step(home, script);
    CHECK_THAT(finished.out + finished.err, contains("add-mask::c"));
    CHECK(commands_in(finished).empty());
  }
  for (const std::string& script : Lines{cat + " > copy", cat + " | cat > copy", cat + " 2>/dev/null | cat > copy",
                                         "printf %s \"$(" + cat + ")\" > copy"}) {
    CAPTURE(script);
    CHECK(step(home, script).exit_code == 0);
    CHECK(read_file(home.fleet() / "copy") == hostile);
  }
}

}  // namespace
}  // namespace space::test
