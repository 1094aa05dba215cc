#include "tests/e2e/sources/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kSecret = "runner-secret.test";

TEST_CASE("the plan of a hostile pull request runs nothing and reads nothing outside") {
  SourcesHome home;
  const ModuleRepository checkout(home.fleet());
  const ModuleRepository secrets(home.scratch() / "secrets");
  const ModuleRepository bait(home.scratch() / "bait");
  const GitServer server(home.scratch());
  const std::string secret_commit = secrets.commit(allowing(kSecret));
  const std::string secret_file = secrets.path() / "module.yaml";
  const std::string touch = "touch " + (home.scratch() / "ran").string();

  const auto refusal = [&](const std::string& manifest, const std::string& pin = {}) {
    INFO(manifest);
    home.write_manifest(manifest);
    const std::string lock = "version 1\n" + pin;
    if (!fs::is_symlink(home.fleet() / "space.lock")) home.write("space.lock", lock);
    std::string said = home.refusal({"plan"});
    CHECK_THAT(said, !contains(kSecret));
    CHECK_FALSE(fs::exists(home.scratch() / "ran"));
    return said;
  };
  const auto pinned = [&](const std::string& url, const std::string& commit) {
    return refusal("modules:\n" + git_module("a", url, "main"), fmt::format("git {} main {}\n", url, commit));
  };

  CHECK_THAT(pinned("--upload-pack=" + touch, secret_commit), contains("looks like an option"));
  CHECK_THAT(pinned("ext::" + touch, secret_commit), contains("helper program"));
  CHECK_THAT(refusal("modules:\n" + git_module("a", server.url("open/secrets"), "main")), contains("is not pinned"));
  CHECK_THAT(server.requests(), !contains("GET"));
  CHECK_THAT(pinned(server.url("chatty/x"), secret_commit), contains("500") && !contains("internal-secret"));

  // The last of these is in the repository, and borrows the objects of one outside.
  home.write("borrowed/HEAD", "ref: refs/heads/main\n");
  home.write("borrowed/refs/heads/main", secret_commit + "\n");
  home.write("borrowed/objects/info/alternates", secrets.path().string() + "/.git/objects\n");
  for (const std::string& url :
       Arguments{secrets.path(), "file://" + secrets.path().string(), "../scratch/secrets", "./borrowed"}) {
    CHECK_THAT(pinned(url, secret_commit), contains("is not in the cache"));
  }

  fs::create_directory_symlink(secrets.path(), home.fleet() / "linked");
  for (const std::string source : {"../scratch/secrets", "./linked"}) {
    CHECK_THAT(refusal("modules: {a: {source: " + source + "}}"), contains("leads outside"));
  }
  CHECK_THAT(refusal("modules: {a: {source: builtin/../modules/package-index}}"), contains("builtin/python-pool"));

  const std::string served = server.url("open/bait");
  fs::create_symlink(secret_file, bait.path() / "module.yaml");
  CHECK_THAT(pinned(served, bait.commit()), contains("leads outside"));
  fs::remove(bait.path() / "module.yaml");
  const std::string thief =
      "templates: {t: {from: {builtin: busybox}, files: {/a: {source: ../../../../../secrets/module.yaml}}}}";
  CHECK_THAT(pinned(served, bait.commit({{"module.yaml", thief}})), contains("leads outside"));

  fs::remove(home.fleet() / "space.lock");
  fs::create_symlink(secret_file, home.fleet() / "space.lock");
  CHECK_THAT(pinned(served, secret_commit), contains("space.lock is a link"));
  fs::remove(home.fleet() / "space.lock");

  // What is allowed is still not run, and no registry or login helper is asked.
  write_file(home.scratch() / "docker-credential-trap", "#!/bin/sh\n" + touch + "\n", 0755);
  write_file(home.scratch() / "config.json", R"({"credsStore": "trap"})");
  home.environment()["PATH"] = home.scratch().string() + ":" + std::getenv("PATH");
  const std::string requests = server.requests();
  home.write_manifest(
      fmt::format("templates: {{t: {{from: {{image: \"{}\"}}, run: [{}]}}}}", server.url("app").substr(7), touch));
  CHECK_THAT(home.checked({"plan"}), contains("template.t"));
  CHECK(server.requests() == requests);
  CHECK_FALSE(fs::exists(home.scratch() / "ran"));
}

TEST_CASE("a pull request cannot lead PATH out of its repository by a link") {
  const SourcesHome home;
  const ModuleRepository checkout(home.fleet());
  const fs::path outside = home.scratch() / "outside";
  fs::create_directory(outside);
  write_file(outside / "fleet.yaml", fmt::format("version: 1\nfleet: theirs\n{}: 1\n", kSecret));
  write_file(outside / "space.lock", kSecret);
  home.write("fleets/real/fleet.yaml", "version: 1\nfleet: ours\n");
  fs::create_symlink(outside, home.fleet() / "fleets/folder");
  fs::create_symlink(outside / "fleet.yaml", home.fleet() / "fleets/file");
  fs::create_symlink(outside / "gone", home.fleet() / "fleets/dangling");
  fs::create_symlink("../.git/config", home.fleet() / "fleets/token");
  fs::create_symlink(home.scratch(), home.fleet() / "way");
  fs::create_symlink("real", home.fleet() / "fleets/alias");
  fs::create_symlink(home.fleet() / "fleets/real", home.scratch() / "mine");
  fs::create_symlink(home.fleet() / "fleets/folder", home.scratch() / "misled");

  for (const std::string& path : Arguments{"fleets/folder", "fleets/folder/", "fleets/file", "fleets/dangling",
                                           "fleets/token", "way/outside", home.scratch() / "misled"}) {
    for (const std::string command : {"plan", "apply", "destroy", "drift", "validate", "init", "ls"}) {
      INFO(command << " " << path);
      CHECK_THAT(home.refusal({command, path}), contains("leads outside") && !contains(kSecret) && !contains("theirs"));
    }
  }
  for (const std::string& path : Arguments{"fleets/alias", home.scratch() / "mine"}) {
    CHECK_THAT(home.checked({"plan", path}), contains("ours"));
  }
}

TEST_CASE("a variable that state records as sensitive becomes plain only under a new name") {
  SourcesHome home;
  home.environment()["SPACE_VAR_token"] = kSecret;
  const std::string sandbox = R"(
templates: {tiny: {from: {builtin: busybox}}}
sandboxes: {dev: {template: tiny, env: {TOKEN: "Bearer ${{ var.token }}"}}})";
  const auto check_refused = [&](const std::string& name) {
    for (const Arguments& command :
         {Arguments{"plan", "--out", "fleet.plan"}, Arguments{"plan", "--format", "markdown"},
          Arguments{"apply", "--auto-approve"}, Arguments{"drift"}}) {
      CHECK_THAT(home.refusal(command),
                 contains("variable " + name + " is declared as plain") && contains("new name") && !contains(kSecret));
    }
    CHECK_FALSE(fs::exists(home.fleet() / "fleet.plan"));
  };

  home.apply("variables: {token: {sensitive: true}}" + sandbox);
  home.write_manifest("variables: {token: {type: string}}" + sandbox);
  check_refused("token");

  home.apply(R"(variables: {token: {sensitive: true}}
outputs: {key: {value: "${{ var.token }}", sensitive: true}})");
  home.write_manifest(R"(variables: {token: {type: string}}
outputs: {key: "${{ var.token }}"})");
  check_refused("token");

  home.write("inner/module.yaml", "variables: {token: {sensitive: true}}" + sandbox);
  home.apply(R"(variables: {label: {default: open}}
modules: {inner: {source: ./inner, inputs: {token: "${{ var.label }}"}}})");
  home.write("inner/module.yaml", "variables: {token: {type: string}}" + sandbox);
  check_refused("module.inner.var.token");
}

}  // namespace
}  // namespace space::test
