#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/credentials/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("only an apply reads a source, and it keeps what is absent and what was revoked") {
  Home home(without_vms());
  const fs::path outside = home.scratch() / "token";
  home.write_manifest(fmt::format(R"(
modules: {{ci: {{source: ./ci}}}}
credentials:
  api: {{from: {{env: TOKEN}}}}
  outside: {{from: {{file: {}}}}})",
                                  outside.string()));
  home.write("ci/module.yaml", "credentials: {beside: {from: {file: token}}}");
  home.write("ci/token", "\xEF\xBB\xBFvalue-beside-the-module\r\n");

  // A plan that read these would refuse them.
  home.environment()["TOKEN"] = "short";
  make_folders(outside);
  CHECK_THAT(home.checked({"plan", "--out", "saved.plan"}), contains("TOKEN") && contains("ci/token"));
  CHECK_THAT(refusal_of(home, {"apply", "saved.plan"}),
             contains("reading env TOKEN for credential.api: the value is too short"));
  home.environment()["TOKEN"] = "value-the-first";
  CHECK_THAT(refusal_of(home, {"apply", "saved.plan"}), contains("not a regular file"));
  CHECK(listed_values(home).empty());

  fs::remove(outside);
  const Finished saved = home.space({"apply", "saved.plan"});
  CHECK(saved.exit_code == 0);
  CHECK_THAT(saved.err,
             contains("Stored a new value of credential.api, from env TOKEN") &&
                 contains("Stored a new value of module.ci.credential.beside, from file ci/token") &&
                 contains(fmt::format("credential.outside has no value: file {} is absent", outside.string())));

  write_file(outside, "value-from-outside\n");
  home.write("ci/token", "value-beside-the-module");
  home.environment()["TOKEN"] = "";
  check_in_step(home);
  CHECK(apply_again(home) ==
        fmt::format("Stored a new value of credential.outside, from file {}.\n", outside.string()));
  CHECK(listed_values(home) ==
        Lines{"credential.api fleet set", "credential.outside fleet set", "module.ci.credential.beside fleet set"});

  home.environment()["TOKEN"] = "value-the-first";
  home.checked({"credential", "revoke", "api"});
  CHECK_THAT(apply_again(home), contains("that was revoked, so it was not stored") && contains("has no value"));
  CHECK_THAT(set_value(home, "value-by-hand", {"api"}), contains("has a source in the manifest"));
  CHECK_THAT(apply_again(home), contains("that was revoked, so it was not stored") && !contains("has no value"));
  home.environment()["TOKEN"] = "value-the-second";
  CHECK_THAT(apply_again(home), contains("Stored a new value of credential.api"));

  const std::string url = home.database_url();
  CHECK(sql(url, "SELECT revision FROM space.fleets") == Lines{"1"});
  CHECK_THAT(read_file(home.fleet() / "saved.plan") + home.agent_log() + home.checked({"show", "--format", "json"}) +
                 join(sql(url, "SELECT r::text FROM space.revisions r"), ""),
             !contains("value-the") && !contains("value-from") && !contains("value-beside"));

  home.write_manifest(fmt::format("credentials: {{key: {{from: {{file: {}/credential.key}}}}}}", home.path().string()));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("a secret of the installation"));
}

TEST_CASE("values follow a rename, outlast state rm and a replacement, and go with what is deleted") {
  Home home(without_vms());
  const auto fleet = [](int sandboxes, std::string_view name, std::string_view more = "") {
    return fleet_of(sandboxes) + fmt::format("credentials: {{{}: {{from: {{env: TOKEN}}}}}}\n{}", name, more);
  };
  // An apply stores nothing if it finds the value that is stored.
  const auto holds = [&](const std::string& value) {
    home.environment()["TOKEN"] = value;
    const bool same = apply_again(home).empty();
    home.environment().erase("TOKEN");
    return same;
  };
  home.apply(fleet(3, "old"));
  set_value(home, "value-of-the-fleet", {"old"});
  for (const char* sandbox : {"dev[0]", "dev[1]", "dev[2]"})
    set_value(home, "value-own", {"old", "--sandbox", sandbox});

  home.apply(fleet(2, "new", "moved: [{from: credential.old, to: credential.new}]"));
  CHECK(listed_values(home) ==
        Lines{"credential.new fleet set", "credential.new sandbox.dev[0] set", "credential.new sandbox.dev[1] set"});
  CHECK(holds("value-of-the-fleet"));

  const Finished replaced =
      home.space({"apply", "--auto-approve", "--replace", "credential.new", "--replace", "sandbox.dev[1]"});
  CHECK_THAT(replaced.err, contains("credential.new for sandbox.dev[1] does not pass to its replacement"));
  const Lines kept{"credential.new fleet set", "credential.new sandbox.dev[0] set"};
  CHECK(listed_values(home) == kept);

  home.checked({"state", "rm", "*"});
  CHECK(listed_values(home).front() == "credential.new fleet set?");
  home.checked({"credential", "sync"});
  home.checked({"import"});
  CHECK(listed_values(home) == kept);
  check_in_step(home);

  const std::string id = home.json({"state", "list", "credential.new"}).items().at(0)["id"].as_string();
  home.checked({"state", "rm", id});
  home.write_manifest(fleet(2, "adopted"));
  home.checked({"import", "credential.adopted", id});
  apply_again(home);
  CHECK(listed_values(home) == Lines{"credential.adopted fleet set", "credential.adopted sandbox.dev[0] set"});
  CHECK(holds("value-of-the-fleet"));

  home.checked({"destroy", "--auto-approve"});
  CHECK(listed_values(home).empty());
  CHECK_THAT(apply_again(home), contains("credential.adopted has no value"));
}

TEST_CASE("slow: an apply that is killed as it deletes a credential leaves no value behind") {
  Home home(without_vms());
  home.apply("credentials: {api: {}}");
  set_value(home, "value-of-the-fleet", {"api"});
  const std::string url = home.database_url();
  // The end of a revision is recorded after the last step, and before the values are dropped.
  sql(url,
      "CREATE FUNCTION space.die() RETURNS trigger LANGUAGE plpgsql AS "
      "'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END'; "
      "CREATE TRIGGER die BEFORE UPDATE OF outcome ON space.revisions FOR EACH ROW EXECUTE FUNCTION space.die()");
  refusal_of(home, {"destroy", "--auto-approve"});
  REQUIRE(listed_values(home) == Lines{"credential.api fleet set?"});
  sql(url, "DROP FUNCTION space.die CASCADE");

  CHECK_THAT(apply_again(home), contains("credential.api has no value"));
  CHECK(listed_values(home) == Lines{"credential.api fleet missing"});
}

TEST_CASE("a module's rule uses a credential that it is handed, and a module's source shows as wider access") {
  const Home home(without_vms());
  home.write("site/module.yaml", R"(
    variables: {login: {}}
    egress: {api: {allow: [{host: api.test, credential: "${{ var.login }}"}]}}
    outputs: {policy: "${{ egress.api }}"})");
  const auto fleet = [](std::string_view name, std::string_view more = "") {
    return fmt::format(R"({0}credentials: {{{1}: {{}}}}
modules: {{site: {{source: ./site, inputs: {{login: "${{{{ credential.{1} }}}}"}}}}}}
sandboxes: {{dev: {{template: tiny, egress: "${{{{ module.site.policy }}}}"}}}}
{2})",
                       kTiny, name, more);
  };
  home.apply(fleet("old"));
  set_value(home, "value-of-the-fleet", {"old"});
  home.apply(fleet("new", "moved: [{from: credential.old, to: credential.new}]"));
  CHECK_THAT(home.checked({"explain", "sandbox.dev", "https://api.test/"}), contains("credential.new"));
  CHECK(listed_values(home) == Lines{"credential.new fleet set"});
  check_in_step(home);

  home.write("site/more.yaml", "credentials: {quiet: {from: {env: DEPLOY_KEY}}}");
  const Finished plan = home.space({"plan", "--fail-on", "widen"});
  CHECK(plan.exit_code == 3);
  CHECK_THAT(plan.out, contains("module.site.credential.quiet") && contains("DEPLOY_KEY"));
}

}  // namespace
}  // namespace space::test
