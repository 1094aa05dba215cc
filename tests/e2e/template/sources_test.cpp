#include <fmt/core.h>

#include "support/crypto/hash.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/harness/test_registry.hpp"
#include "tests/kit/host_build.hpp"
#include "tests/kit/images.hpp"

namespace space::test {
namespace {

using tar::file;

std::string fleet_from(const std::string& source) {
  return fmt::format("templates: {{base: {{from: {}, memory: 256MiB}}}}\nsandboxes: {{box: {{template: base}}}}\n",
                     source);
}

std::string output_of(const Home& home, const std::string& script) {
  const Finished finished = home.exec("sandbox.box", script);
  return finished.out + finished.err;
}

void add_layered_image(OciLayout& layout) {
  const std::vector<tar::Entries> layers{tar::shell_root(),
                                         {file("data/gone"), file("data/kept"), file("data/opaque/old")},
                                         {file("data/.wh.gone"), file("data/opaque/.wh..wh..opq"),
                                          file("data/opaque/new"), file("bin/through-link", "yes\n")}};
  const Json config = Json::parse(R"({"Env": ["PATH=/bin", "FROM=image"], "WorkingDir": "/data", "User": "app"})");
  layout.tag("v1", layout.add_image(layers, config));
}

void check_layered_image(const Home& home) {
  CHECK(output_of(home, "echo $FROM $PWD $(id -u) * opaque/*; cat /usr/bin/through-link") ==
        "image /data 1234 kept opaque opaque/new\nyes\n");
}

// mmdebstrap knows where Debian's mirror is.
bool reaches_debian() {
  const TemporaryFolder folder;
  return run({.argv = {"mmdebstrap", "--simulate", "--variant=custom", "--aptopt=Acquire::Retries 0", "bookworm",
                       folder.path() / "root"}},
             600s)
             .exit_code == 0;
}

TEST_CASE("an archive becomes a sandbox, and cannot write outside its template") {
  const Home home;
  const fs::path outside = home.scratch() / "outside";
  make_folders(outside);
  write_file(outside / "secret", "kept");
  tar::Entries entries = tar::shell_root();
  entries.insert(entries.end(), {{.path = "owned", .mode = 04750, .owner = 1234},
                                 tar::hard_link("again", "owned"),
                                 tar::symlink("escape", outside),
                                 file("escape/secret", "changed"),
                                 file(outside / "absolute")});
  write_file(home.fleet() / "root.tar.zst", tar::pack(entries, "zstd"));

  home.apply(fleet_from("{archive: ./root.tar.zst}"));
  CHECK(output_of(home, "stat -c '%a %U %h' /again; cat /escape/secret") == "4750 app 2\nchanged");

  std::string climb;
  for (int level = 0; level < 30; ++level) climb += "../";
  write_file(home.fleet() / "root.tar.zst", tar::pack({file(climb + (outside / "secret").string(), "changed")}));
  const Finished refused = home.space({"apply", "--auto-approve"});
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("outside the template"));

  CHECK(list_folder(outside) == std::vector<std::string>{"secret"});
  CHECK(read_file(outside / "secret") == "kept");
}

TEST_CASE("a local image's whiteouts, ENV, WORKDIR and USER are honoured") {
  const Home home;
  OciLayout layout(home.fleet() / "image");
  add_layered_image(layout);
  // So that the layout is one that a real tool has written.
  run_checked({.argv = {"umoci", "config", "--image", "image:v1", "--tag", "v2", "--config.env", "BY=umoci"},
               .cwd = home.fleet()},
              120s);

  home.apply(fleet_from("{image: './image:v2'}"));

  check_layered_image(home);
  CHECK(output_of(home, "echo $BY") == "umoci\n");
  CHECK(home.json({"plan"})["has_changes"] == false);
}

TEST_CASE("an image is pulled with the user's login, which is kept nowhere") {
  Home home;
  OciLayout layout(home.scratch() / "image");
  add_layered_image(layout);
  const TestRegistry registry;
  home.write_manifest(fleet_from(fmt::format("{{image: '{}'}}", registry.push(layout.path(), "v1", "team/app:v1"))));
  home.environment()["DOCKER_CONFIG"] = home.scratch();
  const auto apply_as = [&](const std::string& login) {
    write_file(home.scratch() / "config.json",
               fmt::format(R"({{"auths": {{"{}": {{"auth": "{}"}}}}}})", registry.host(), crypto::to_base64(login)));
    return home.space({"apply", "--auto-approve"});
  };

  const Finished refused = apply_as("ann:wrong-password");
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("refused the login"));
  CHECK_THAT(refused.out + refused.err, !contains("wrong-password"));

  const Finished applied = apply_as("ann:right-password");
  INFO(applied.err);
  REQUIRE(applied.exit_code == 0);
  check_layered_image(home);
  const Finished search =
      run({.argv = {"grep", "-rlF", "--exclude=*.img", "--devices=skip", "-e", "wrong-password", "-e", "right-password",
                    "-e", crypto::to_base64("ann:right-password"), home.path()}},
          300s);
  CHECK(search.out.empty());
}

TEST_CASE("a Debian mirror without Debian's signature is refused") {
  const auto unsigned_release = [](http::Exchange& exchange) {
    exchange.reply(200, "text/plain", "Suite: bookworm\nComponents: main\nArchitectures: amd64\n");
  };
  const http::Server mirror({}, {{"GET", "/debian/dists/bookworm/Release", unsigned_release}});
  const wire::Source source{.type = wire::SourceType::kDebian,
                            .name = "bookworm",
                            .mirror = fmt::format("http://127.0.0.1:{}/debian", mirror.port())};

  const Error error = error_of([&] { HostBuild().build({.source = source}); });

  CHECK(error.code() == "debian_download");
  CHECK_THAT(error.cause(), contains(source.mirror) && contains("is not signed"));
}

TEST_CASE("slow: Debian is installed in the VM with its extra packages, and apt works") {
  if (!reaches_debian()) {
    WARN("SKIPPED: Debian's mirror cannot be reached from here");
    return;
  }
  const Home home;
  home.write_manifest("templates: {base: {from: {debian: bookworm, packages: [no-such-package]}}}");
  const Finished refused = home.space({"apply", "--auto-approve"});
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("Unable to locate package no-such-package"));

  home.apply(fleet_from("{debian: bookworm, packages: [jq, nano]}"));

  CHECK(output_of(home, "echo '{\"a\": 7}' | jq .a; readlink -f /usr/bin/editor; dpkg --audit") ==
        "7\n/usr/bin/nano\n");
  CHECK(output_of(home, "dpkg-query -Wf '${db:Status-Abbrev}\\n' | sort -u") == "ii \n");
  CHECK_THAT(output_of(home, "apt-get check && apt-get -y remove jq && ! command -v jq && echo removed"),
             contains("\nremoved\n"));
  CHECK_THAT(output_of(home, "apt-get update --print-uris"), contains("/dists/bookworm/InRelease"));
}

}  // namespace
}  // namespace space::test
