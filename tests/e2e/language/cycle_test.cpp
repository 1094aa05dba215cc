#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string refusal_of_apply(const Home& home) {
  const Finished refused = home.space({"apply", "--auto-approve"});
  CHECK(refused.exit_code == 1);
  CHECK_FALSE(fs::exists(home.agent_data()));
  return refused.err;
}

TEST_CASE("a cycle of resources or of modules is reported with its path, and starts nothing") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write_manifest(R"(
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes:
      a: {template: tiny, depends_on: [sandbox.b]}
      b: {template: tiny, depends_on: [sandbox.a]})");
  CHECK_THAT(refusal_of_apply(home), contains("sandbox.a -> sandbox.b -> sandbox.a"));

  home.write_manifest("modules: {first: {source: ./first}}");
  home.write("first/module.yaml", "modules: {second: {source: ../second}}");
  home.write("second/module.yaml", "modules: {first: {source: ../first}}");
  CHECK_THAT(refusal_of_apply(home), contains("first -> second -> first"));
}

}  // namespace
}  // namespace space::test
