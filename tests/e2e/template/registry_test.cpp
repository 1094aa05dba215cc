#include "support/http/server.hpp"
#include "tests/e2e/harness/test_registry.hpp"
#include "tests/kit/host_build.hpp"
#include "tests/kit/images.hpp"

namespace space::test {
namespace {

using tar::file;

// The tag v1 is an index whose first image is for another processor.
struct Published {
  explicit Published(TestRegistry::Login login = TestRegistry::Login::kToken) : registry(login) {
    const Json arm = layout.add_image({{file("which", "arm")}}, {}, "arm64");
    amd = layout.add_image({{file("which", "amd")}}, Json::parse(R"({"Env": ["A=1"]})"));
    layout.tag("v1", layout.add_index({arm, amd}));
  }
  std::string push(const std::string& name, const std::string& format = "oci") const {
    return registry.push(layout.path(), "v1", name, format);
  }

  TemporaryFolder folder;
  OciLayout layout{folder.path()};
  TestRegistry registry;
  Json amd;
};

// What the pulled image's file says, from a node with an empty cache.
std::string pull(const std::string& image, const wire::RegistryLogin& login = {}) {
  HostBuild host;
  const wire::Recipe recipe{.source = {.type = wire::SourceType::kImage, .name = image}};
  const wire::CommandDefaults defaults = host.build(recipe, to_json(wire::BuildSecrets{login}));
  CHECK(defaults.env.at("A") == "1");
  return host.debugfs("cat /which");
}

TEST_CASE("a registry's images are pulled with a token, which no redirect carries along") {
  const Published published;
  const std::string image = published.push("team/app:v1");

  CHECK(pull(image, {.username = "ann", .password = "right-password"}) == "amd");
  CHECK(pull(image, {.identity_token = "right-token"}) == "amd");
  CHECK(pull(published.push("public/oci:v1")) == "amd");
  CHECK(pull(published.push("public/docker:v1", "v2s2")) == "amd");
  CHECK(pull(published.registry.host() + "/public/oci@" + published.amd["digest"].as_string()) == "amd");
  CHECK_THAT(published.registry.downloads(), contains("anonymous") && !contains("with a login"));

  CHECK_THAT(error_of([&] { pull(image); }).cause(), contains("wants a login"));
  const Error wrong = error_of([&] { pull(image, {.username = "ann", .password = "wrong-password"}); });
  CHECK(wrong.code() == "registry_login");
  CHECK_THAT(wrong.cause() + wrong.remedy(), contains("refused the login") && !contains("wrong-password"));
  CHECK(error_of([&] { pull(image, {.identity_token = "wrong-token"}); }).code() == "registry_login");
  CHECK(error_of([&] { pull(published.registry.host() + "/public/oci:v2"); }).code() == "no_such_image");
}

TEST_CASE("a registry may ask for the login itself") {
  const Published published(TestRegistry::Login::kBasic);
  const std::string image = published.push("app:v1");

  CHECK(pull(image, {.username = "ann", .password = "right-password"}) == "amd");
  CHECK_THAT(published.registry.downloads(), !contains("with a login"));
  CHECK(error_of([&] { pull(image, {.username = "ann", .password = "wrong"}); }).code() == "registry_login");
  CHECK(error_of([&] { pull(image); }).code() == "registry_login");
}

TEST_CASE("an image gets a cached layer only if its own repository has sent that") {
  const Published published;
  const std::string image = published.push("team/app:v1");
  const std::string manifest = read_file(published.layout.path_of(published.amd["digest"].as_string()));
  // It has learnt the digests, and has none of the bytes.
  const auto answer = [&](http::Exchange& exchange) { exchange.reply(200, "application/json", manifest); };
  const http::Server stranger({}, {{"GET", "/v2/team/app/manifests/v1", answer}});
  HostBuild host;
  const auto build = [&](const std::string& name) {
    fs::remove(host.image);
    host.build({.source = {.type = wire::SourceType::kImage, .name = name}},
               to_json(wire::BuildSecrets{{.username = "ann", .password = "right-password"}}));
  };
  build(image);
  const std::string downloads = published.registry.downloads();

  CHECK(error_of([&] { build("127.0.0.1:" + std::to_string(stranger.port()) + "/team/app:v1"); }).code() ==
        "no_such_image");
  build(image);
  CHECK(host.debugfs("cat /which") == "amd");
  CHECK(published.registry.downloads() == downloads);
}

TEST_CASE("a download that breaks is tried again, and one that is corrupt is refused") {
  const Published published;
  const std::string image = published.push("public/app:v1");

  published.registry.spoil_downloads("error\ncut\n");
  CHECK(pull(image) == "amd");
  published.registry.spoil_downloads("\ncorrupt\n");
  CHECK(error_of([&] { pull(image); }).code() == "digest_mismatch");
  published.registry.spoil_downloads("error\nerror\nerror\nerror\n");
  CHECK_THAT(error_of([&] { pull(image); }).cause(), contains("status 503"));
}

}  // namespace
}  // namespace space::test
