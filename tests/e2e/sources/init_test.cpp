#include "tests/e2e/sources/fixtures.hpp"
#include "tests/kit/images.hpp"

namespace space::test {
namespace {

TEST_CASE("init starts a fleet that applies, and never overwrites") {
  const SourcesHome home;
  home.write("_My agents!/compose.yaml", "services: {}");
  const fs::path manifest = home.fleet() / "_My agents!/fleet.yaml";

  CHECK_THAT(home.checked({"init", "_My agents!"}), contains("starts the fleet My-agents."));
  CHECK_THAT(read_file(manifest), contains("# yaml-language-server: $schema=space.schema.json\n"));
  CHECK(read_file(manifest.parent_path() / "space.schema.json") == home.checked({"schema"}));
  CHECK_THAT(home.checked({"apply", "_My agents!", "--auto-approve"}), contains("sandbox.dev"));
  CHECK_THAT(home.checked({"init", "-C", "_My agents!"}), contains("no git module or image tag to pin"));
  CHECK_FALSE(fs::exists(manifest.parent_path() / "space.lock"));

  CHECK_THAT(home.checked({"init", "new/staging"}), contains("starts the fleet staging."));
  CHECK_THAT(home.refusal({"init", "--upgrade"}), contains("there is no fleet"));
  home.write("fleet.yaml", "# mine\n");
  CHECK_THAT(home.refusal({"init"}), contains("fleet.yaml is there already"));
  CHECK(read_file(home.fleet() / "fleet.yaml") == "# mine\n");
}

TEST_CASE("a tag that moves in its registry changes no plan until it is upgraded") {
  const SourcesHome home;
  const TestRegistry registry;
  OciLayout layout(home.scratch() / "layout");
  const Json old_index = layout.add_index({layout.add_image({{tar::file("which", "old")}})});
  layout.tag("old", old_index);
  layout.tag("new", layout.add_image({{tar::file("which", "new")}}));
  const std::string image = registry.push(layout.path(), "old", "team/app:v1");
  const std::string manifest = fmt::format("templates:\n  app: {{from: {{image: \"{}\"}}}}\n", image);
  home.write_manifest(manifest);

  const Finished unpinned = home.space({"plan"});
  CHECK_THAT(unpinned.out, contains(image));
  CHECK_THAT(unpinned.err, contains("warning") && contains("space init"));
  CHECK_THAT(home.refusal({"init"}), contains("wants a login"));
  write_file(
      home.scratch() / "config.json",
      fmt::format(R"({{"auths": {{"{}": {{"username": "ann", "password": "right-password"}}}}}})", registry.host()));
  home.checked({"init"});
  CHECK_THAT(home.lock(), contains(fmt::format("image {} {}\n", image, old_index["digest"].as_string())));
  CHECK_THAT(home.apply(manifest).out, contains("team/app@" + old_index["digest"].as_string()));

  registry.push(layout.path(), "new", "team/app:v1");
  home.checked({"init"});
  CHECK(home.json({"plan"})["has_changes"] == false);
  CHECK_THAT(home.checked({"init", "--upgrade", "template.app"}), contains("Upgraded " + image));
  CHECK(home.json({"plan"})["summary"]["replace"] == 1);

  home.write_manifest(manifest + fmt::format("  other: {{from: {{image: \"{}/team/app:v2\"}}}}\n", registry.host()));
  CHECK_THAT(home.refusal({"plan"}), contains("team/app:v2 is not pinned"));
  CHECK_THAT(home.refusal({"init"}), contains("no such image"));
}

}  // namespace
}  // namespace space::test
