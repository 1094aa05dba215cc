#include "tests/e2e/sources/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kBothModules = R"(
  modules:
    index:
      source: builtin/package-index
      inputs: {{hosts: [{}]}}
    python:
      source: builtin/python-pool
      inputs:
        image: "{}"
        packages: ["greeter>=1", "greeter<2"]
        build_egress: ${{{{ module.index.policy }}}}
        env: {{PIP_INDEX_URL: "http://packages.test/simple", PIP_TRUSTED_HOST: packages.test}}
        warm: 1
  sandboxes:
    dev:
      template: ${{{{ module.python.template }}}}
)";

Json planned(const Json& plan, const std::string& address) {
  for (const Json& change : plan["changes"].items()) {
    if (change["address"] == address) return change["after"];
  }
  FAIL(address << " is not in " << plan.dump());
  return {};
}

TEST_CASE("the modules that ship are found beside the program, also once it is installed") {
  const SourcesHome home;
  home.write_manifest(fmt::format(kBothModules, "packages.test, files.test", "registry.test/python:3"));

  const Json plan = home.json({"plan"});
  CHECK(planned(plan, "module.index.egress.packages")["allow"] == Json::array({"files.test", "packages.test"}));
  CHECK(planned(plan, "module.python.template.python")["egress"] == Json::array({"module.index.egress.packages"}));
  CHECK(planned(plan, "module.python.pool.python")["egress"].is_null());
  CHECK(planned(plan, "sandbox.dev")["template"] == "module.python.template.python");

  run_checked({.argv = {"cmake", "--install", build_folder(), "--prefix", home.scratch() / "usr"}}, 5min);
  home.write_manifest("modules: {python: {source: builtin/python-pool}}");
  Spawn installed = home.command({"validate"});
  installed.argv[0] = home.scratch() / "usr/bin/space";
  CHECK_THAT(run_checked(installed, 2min), contains("is valid: 2 resources"));
}

TEST_CASE("slow: the Python pool installs its packages through package-index, from a pinned image") {
  const SourcesHome home(Environment{});
  const fs::path& scratch = home.scratch();
  run_checked(
      {.argv = {source_folder() / "tests/e2e/sources/python_image.sh", scratch, build_folder() / "lib/space/busybox"}},
      10min);
  const TestRegistry registry;
  const Service index({"python3", "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", scratch / "site"},
                      scratch / "index.log");
  const std::string rule = fmt::format(R"({{host: packages.test, port: 80, upstream: "127.0.0.1:{}"}})",
                                       wait_for_text(scratch / "index.log", "127.0.0.1:", '/'));
  const std::string manifest =
      fmt::format(kBothModules, rule, registry.push(scratch / "layout", "python", "public/python:3"));
  home.write_manifest(manifest);
  CHECK_THAT(home.checked({"init"}), contains("public/python:3 to sha256:"));

  home.apply(manifest);

  CHECK(home.exec("sandbox.dev", "python3 -c 'import greeter; print(greeter.WORD)'; pwd").out == "hello\n/workspace\n");
  CHECK(home.space({"drift"}).exit_code == 0);
}

}  // namespace
}  // namespace space::test
