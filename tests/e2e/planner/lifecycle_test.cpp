#include <fmt/core.h>

#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {
namespace {

std::string with_tiny(std::string_view rest, int revision = 1) {
  return fmt::format("templates: {{tiny: {{from: {{builtin: busybox}}, memory: 128MiB, revision: {}}}}}\n{}\n",
                     revision, rest);
}

std::string dev_with(std::string_view keys, int revision = 1) {
  return with_tiny(fmt::format("sandboxes: {{dev: {{template: tiny, {}}}}}", keys), revision);
}

TEST_CASE("prevent_destroy lets the plan print and then fails it, until an apply lifts it") {
  const Home home(without_vms());
  home.apply(dev_with("lifecycle: {prevent_destroy: true}"));

  home.write_manifest(with_tiny(""));
  const Finished plan = home.space({"plan"});
  CHECK(plan.exit_code == 1);
  CHECK_THAT(plan.out, contains("sandbox.dev"));
  CHECK_THAT(plan.err, contains("prevent_destroy protects: sandbox.dev"));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("prevent_destroy"));
  home.write_manifest(dev_with("cpus: 1"));
  CHECK_THAT(refusal_of(home, {"destroy", "--auto-approve"}), contains("prevent_destroy"));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve", "--replace", "sandbox.dev"}), contains("prevent_destroy"));
  check_in_step(home);

  home.write_manifest(dev_with("lifecycle: {prevent_destroy: false}"));
  CHECK(home.space({"plan", "--detailed-exitcode"}).exit_code == 2);
  home.checked({"apply", "--auto-approve"});
  home.checked({"destroy", "--auto-approve"});
  CHECK(home.checked({"state", "list"}).empty());
}

TEST_CASE("targets, ignore_changes, depends_on and replace decide what an apply touches") {
  const Home home(without_vms());
  const auto manifest = [](int revision) {
    return with_tiny(
        "sandboxes:\n"
        "  dev: {template: tiny, depends_on: [sandbox.first], lifecycle: {ignore_changes: [template]}}\n"
        "  first: {template: tiny}\n"
        "  other: {template: tiny}",
        revision);
  };
  home.write_manifest(manifest(1));
  CHECK_THAT(refusal_of(home, {"plan", "--target", "sandbox.dve"}), contains("did you mean sandbox.dev?"));

  const std::string progress = home.space({"apply", "--auto-approve", "--target", "sandbox.dev"}).err;
  CHECK(progress.rfind("sandbox.first: ") < progress.find("sandbox.dev: "));
  CHECK(planned_changes(home) == Lines{"create sandbox.other"});

  const Json id = home.sandbox("sandbox.dev")["id"];
  const auto builds = [&] { return home.json({"state", "list", "template.tiny"}).items().size(); };
  home.apply(manifest(2));
  CHECK(home.sandbox("sandbox.dev")["id"] == id);
  CHECK(builds() == 2);
  check_in_step(home);

  home.checked({"apply", "--auto-approve", "--replace", "sandbox.dev"});
  CHECK(home.sandbox("sandbox.dev")["id"] != id);
  CHECK(builds() == 1);

  const std::string ending = home.space({"destroy", "--auto-approve", "--target", "sandbox.first"}).err;
  CHECK(ending.rfind("sandbox.dev: ") < ending.find("sandbox.first: "));
  CHECK(home.checked({"state", "list"}) == "sandbox.other\ntemplate.tiny\n");
}

TEST_CASE("a real sandbox outlives renames, a lost database and its own destruction") {
  const Home home;
  home.apply(with_tiny("egress: {web: {allow: [a.example.com]}}\nsandboxes: {dev: {template: tiny, egress: web}}"));
  const std::string boot = home.exec("sandbox.dev", "echo precious >/note; cat /proc/sys/kernel/random/boot_id").out;
  const Json pid = home.sandbox("sandbox.dev")["pid"];
  const auto check_untouched = [&] {
    CHECK(home.sandbox("sandbox.work[0]")["pid"] == pid);
    CHECK(home.exec("sandbox.work[0]", "cat /proc/sys/kernel/random/boot_id").out == boot);
    check_in_step(home);
  };

  const std::string renamed =
      "templates: {base: {from: {builtin: busybox}, memory: 128MiB}}\n"
      "egress: {net: {allow: [a.example.com]}}\n"
      "sandboxes: {work: {template: base, egress: net, count: 1}}\n";
  home.write_manifest(renamed);
  CHECK_THAT(home.checked({"plan"}), contains("moved"));
  home.apply(renamed +
             "moved: [{from: template.tiny, to: template.base}, {from: egress.web, to: egress.net}, "
             "{from: sandbox.dev, to: sandbox.work}]\n");
  check_untouched();

  sql(home.database_url(), "DROP SCHEMA space CASCADE");
  CHECK_THAT(home.checked({"import"}), contains("3 resources adopted"));
  check_untouched();

  home.checked({"destroy", "--auto-approve", "--target", "sandbox.work"});
  CHECK_THAT(home.checked({"plan"}), contains("--restore"));
  home.checked({"apply", "--auto-approve", "--restore", "sandbox.work[0]"});
  CHECK(home.exec("sandbox.work[0]", "cat /note").out == "precious\n");
  check_in_step(home);
}

TEST_CASE("slow: a restore over a running sandbox is finished by the apply after a killed one") {
  Home home;
  home.apply(dev_with("cpus: 1"));
  home.exec("sandbox.dev", "echo first >/note");
  home.checked({"apply", "--auto-approve", "--replace", "sandbox.dev"});
  CHECK(home.exec("sandbox.dev", "cat /note").exit_code != 0);

  Started restore = home.start({"apply", "--auto-approve", "--restore", "sandbox.dev"});
  const Deadline deadline(10min);
  while (restore.err().find("sandbox.dev (old): ") == std::string::npos) REQUIRE(deadline.pause(5ms));
  restore.process.kill();
  home.checked({"apply", "--auto-approve"});

  CHECK(home.exec("sandbox.dev", "cat /note").out == "first\n");
  CHECK(running_vms(home) == 1);
  check_in_step(home);
}

TEST_CASE("slow: a changed template rolls through a pool that is never empty, and the old build goes") {
  Home home;
  const std::string pool = "pools: {agents: {template: tiny, warm: 2}}";
  home.apply(with_tiny(pool));
  const Json before = home.json({"show", "pool.agents"});
  const Json old_build = home.json({"show", "template.tiny"})["id"];

  home.write_manifest(with_tiny(pool, 2));
  Started apply = home.start({"apply", "--auto-approve"});
  size_t looks = 0;
  for (; apply.process.alive(); ++looks) CHECK(home.json({"show", "pool.agents"})["ready"].as_integer() > 0);

  CHECK(looks > 0);
  CHECK(apply.finish().exit_code == 0);
  const Json after = home.json({"show", "pool.agents"});
  CHECK(after["ready"] == 2);
  for (const Json& member : before["members"].items()) CHECK_THAT(after.dump(), !contains(member["id"].as_string()));
  CHECK_THAT(home.json({"show"}).dump(), !contains(old_build.as_string()));
  check_in_step(home);
}

TEST_CASE("slow: a build that prints a sensitive value and fails shows it nowhere") {
  const Home home(Environment{{"SPACE_VAR_token", "hunter2"}});
  home.write_manifest(R"(
    variables: {token: {type: string, sensitive: true}}
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB, run: ["echo it is ${{ var.token }}; exit 3"]}}
  )");

  const std::string said = refusal_of(home, {"apply", "--auto-approve"});

  CHECK_THAT(said, contains("it is (sensitive)") && !contains("hunter2"));
  CHECK_THAT(home.agent_log(), !contains("hunter2"));
  for (const Arguments& command : {Arguments{"show"}, {"show", "--format", "json"}, {"plan"}, {"drift"}}) {
    const Finished run = home.space(command);
    CHECK_THAT(run.out + run.err, !contains("hunter2"));
  }
}

}  // namespace
}  // namespace space::test
