#include <fmt/core.h>

#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string fleet_with(std::string_view inputs) {
  return fmt::format(R"(templates: {{tiny: {{from: {{builtin: busybox}}}}}}
credentials: {{github: {{user: x-access-token}}}}
modules: {{github: {{source: builtin/github, inputs: {{{}}}}}}}
sandboxes: {{dev: {{template: tiny, egress: "${{{{ module.github.policy }}}}"}}}}
)",
                     inputs);
}

// The credential's form, "bare" if it passes with none, or else the verdict.
std::string fate_of(const Home& home, const std::string& method, const std::string& url) {
  const Json answer = home.json({"explain", "sandbox.dev", url, "--method", method});
  if (answer["allowed"] == false) return answer["verdict"].as_string();
  return answer["as"].is_null() ? "bare" : answer["as"].as_string();
}

TEST_CASE("the GitHub module lets named repositories be cloned and read, and nothing be changed") {
  const Home home;
  home.write_manifest(fleet_with(R"(repositories: [acme/app, acme/lib], credential: "${{ credential.github }}")"));
  const auto check = [&](std::string_view fate, const std::string& method, std::initializer_list<const char*> urls) {
    for (const char* url : urls) {
      CAPTURE(method, url);
      CHECK(fate_of(home, method, std::string("https://") + url) == std::string(fate));
    }
  };

  check("basic", "GET", {"github.com/acme/app.git/info/refs?service=git-upload-pack", "github.com/acme/lib/info/refs"});
  check("basic", "POST", {"github.com/acme/app.git/git-upload-pack", "github.com/acme/lib/git-upload-pack"});
  check("header", "GET",
        {"api.github.com/repos/acme/app", "api.github.com/repos/acme/lib/tarball/main",
         "raw.githubusercontent.com/acme/app/main/README.md", "github.com/acme/app/archive/refs/heads/main.zip",
         "codeload.github.com/acme/app/tar.gz/main"});
  check("unlisted", "POST",
        {"github.com/acme/app.git/git-receive-pack", "github.com/acme/app/git-receive-pack",
         "github.com/acme/app.git/info/lfs/objects/batch", "github.com/acme/app-private.git/git-upload-pack",
         "api.github.com/repos/acme/app/issues", "api.github.com/graphql"});
  check("unlisted", "PUT", {"api.github.com/repos/acme/app/contents/README.md"});
  check("unlisted", "GET",
        {"github.com/acme/app2/info/refs", "github.com/acme/app.wiki.git/info/refs", "github.com/acme2/app/info/refs",
         "api.github.com/repos/acme/app-private", "api.github.com/user", "raw.githubusercontent.com/acme/app.js/main/x",
         "codeload.github.com/acme/apps/zip/main", "github.com.example.com/acme/app/info/refs"});
  check("ambiguous", "GET", {"api.github.com/repos/acme/app/../private", "api.github.com/repos/acme/app/..%2fprivate"});
  check("ambiguous", "POST", {"github.com/acme/app.git/git-upload-pack/../git-receive-pack"});
}

TEST_CASE("the GitHub module serves another host with no credential, and refuses what is no repository") {
  const Home home;
  home.write_manifest(fleet_with("repositories: [acme/app], host: git.example.com, range: 10.1.0.0/16"));
  for (const char* url : {"git.example.com/acme/app.git/info/refs", "git.example.com/api/v3/repos/acme/app",
                          "raw.git.example.com/acme/app/main/x", "codeload.git.example.com/acme/app/zip/main"}) {
    CHECK(fate_of(home, "GET", std::string("https://") + url) == "bare");
  }
  CHECK(fate_of(home, "GET", "https://github.com/acme/app.git/info/refs") == "unlisted");

  for (const char* name :
       {"acme", "acme/", "acme/*", "acme/app.git", "https://github.com/acme/app", "acme/a b", "acme', 'a/b/c"}) {
    home.write_manifest(fleet_with(fmt::format("repositories: ['{}']", name)));
    CHECK_THAT(home.space({"validate"}).err, contains("write each repository as OWNER/NAME"));
  }
}

}  // namespace
}  // namespace space::test
