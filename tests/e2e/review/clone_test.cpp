#include <fmt/core.h>

#include <algorithm>

#include "providers/egress/egress.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/network/stand_in.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr std::string_view kGit = "git -c user.name=test -c user.email=test@example.com";

// As the program plans it, for the test's own git server.
policy::Policy policy_of_the_module() {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write_manifest(R"(
    credentials: {github: {user: x-access-token}}
    modules:
      github:
        source: builtin/github
        inputs: {repositories: [acme/app], host: good.test, port: 8443, credential: "${{ credential.github }}"}
  )");
  const Json plan = home.json({"plan"});
  const Json& change =
      *std::ranges::find(plan["changes"].items(), Json("egress"), [](const Json& each) { return each["kind"]; });
  return providers::policy_of(providers::Address::from_json(change["address"]), change["after"]);
}

TEST_CASE("through the GitHub module git clones a private repository, and neither pushes nor clones another") {
  const policy::Policy policy = policy_of_the_module();
  Node node;
  const fs::path folder = node.world.folder();
  run_checked(shell_in(node.world.sites(), fmt::format(R"(
    cd '{0}'
    git init -q seed && echo hello >seed/README && git -C seed add README && {1} -C seed commit -qm first
    git clone -q --bare seed served/acme/app.git
    git clone -q --bare seed served/acme/app-private.git)",
                                                       folder.string(), kGit)),
              120s);
  node.world.start_server("git",
                          {.argv = {"python3", source_folder() / "tests/e2e/review/git_server.py", "11.0.0.2", "8443",
                                    node.world.certificate(), folder / "served", "x-access-token:the-real-token-value"},
                           .before_exec = shell_in(node.world.sites(), "").before_exec},
                          "ready");
  wire::Grant token = grant("credential.github", "the-real-token-value");
  token.use.user = "x-access-token";
  const StandIn guest("dev");
  node.networks->enforce(guest.with({policy}, {token}));
  const auto in_guest = [&](std::string_view script) {
    return guest.shell(fmt::format("cd '{}'; export GIT_TERMINAL_PROMPT=0; {}", folder.string(), script));
  };

  CHECK(in_guest("git clone -q https://good.test:8443/acme/app.git && cat app/README") == "hello\n");
  CHECK_THAT(in_guest(fmt::format("cd app && {} commit -q --allow-empty -m second && git push", kGit)),
             contains("403"));
  CHECK_THAT(in_guest("git clone https://good.test:8443/acme/app-private.git"), contains("403"));
  CHECK_THAT(read_file(folder / "git.log"), contains("POST /acme/app.git/git-upload-pack") &&
                                                !contains("POST /acme/app.git/git-receive-pack") &&
                                                !contains("private"));
}

}  // namespace
}  // namespace space::test
