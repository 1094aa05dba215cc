#include "tests/kit/runner.hpp"

#include <random>

#include "cli/runner/annotation.hpp"
#include "cli/runner/defuser.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string defused(std::string_view text) { return cli::Defuser().defuse(text); }

TEST_CASE("only what would be a runner's command is rewritten") {
  CHECK(defused("::error::x\n \t::add-mask::y\r::group::z") ==
        ":\\u003aerror::x\n \t:\\u003aadd-mask::y\r:\\u003agroup::z");
  CHECK(defused("so ###[error]x") == "so ###\\u005berror]x");
  CHECK(defused("\u00a0:\u200b:error::x #\u200b#[y]") == "\u00a0:\u200b\\u003aerror::x #\u200b#\\u005by]");
  CHECK(defused("\xff\xfe") == "\\xff\\xfe");

  const std::string harmless = "## [Heading]\nstd::string at [::1] #[derive] é\n:one:\n";
  CHECK(defused(harmless) == harmless);
}

TEST_CASE("no stream holds a command once it is defused, in whatever pieces it came, and JSON keeps its value") {
  const std::vector<std::string> parts{":",  "::", "#",  "##",     "[", "]",  " ",
                                       "\n", "\r", "\t", "\u200b", "a", "\\", "\x01"};
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    cli::Defuser defuser;
    std::string text;
    std::string safe;
    for (int count = 0; count < 60; ++count) {
      const std::string& part = parts[random() % parts.size()];
      text += part;
      safe += defuser.defuse(part);
    }
    REQUIRE(runner_commands(safe).empty());
    REQUIRE(safe == defused(text));

    const Json json = Json::object({{text, Json::array({text})}});
    REQUIRE(Json::parse(defused(json.dump_indented())) == json);
  }
}

TEST_CASE("an annotation names its file from the workspace's root, and cannot be broken out of") {
  const TemporaryFolder workspace;
  const fs::path file = workspace.path() / "fleets" / "a,line=9::b%0A.yaml";
  make_folders(file.parent_path());
  write_file(file, "");
  const Diagnostic diagnostic{Severity::kWarning, {file, 3, 7}, "100%\n::error::##[x]", "sandbox.dev", "do less"};

  CHECK(cli::annotation_of(diagnostic, workspace.path()) ==
        "::warning file=fleets/a%2Cline=9%3A%3Ab%250A.yaml,line=3,col=7::"
        "100%25%0A:\\u003aerror::##\\u005bx]%0Ain sandbox.dev%0Ahelp: do less");
  CHECK(cli::annotation_of({.location = {"builtin/x/m.yaml", 3, 7}, .cause = "wrong"}, workspace.path()) ==
        "::error::builtin/x/m.yaml:3:7: wrong");
  CHECK(cli::annotation_of(diagnostic, workspace.path() / "other").starts_with("::warning::"));
}

}  // namespace
}  // namespace space::test
