// Does what the README and docs/getting-started.md tell a new user to do, with their own manifests and command lines.
// Only what names the internet is replaced.
#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/harness/test_registry.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"
#include "tests/kit/replaced.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;
constexpr size_t kNone = std::string::npos;

std::string adapted(const std::string& text, std::string_view old, std::string_view with) {
  INFO("the page has changed, and no longer has " << old);
  REQUIRE(text.find(old) != kNone);
  return replaced(text, old, with);
}

// From `start` to the end of its block.
std::string block_after(const std::string& page, const std::string& start) {
  REQUIRE_THAT(page, contains(start));
  const size_t first = page.find(start) + start.size();
  return page.substr(first, page.find("```", first) - first);
}

std::string manifest_in(const std::string& page) { return block_after(page, "```yaml\n"); }

Lines commands_in(const std::string& page) {
  Lines commands;
  bool is_shell = false;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("```")) is_shell = line == "```sh";
    if (is_shell && line.starts_with("space ")) commands.emplace_back(line);
  }
  return commands;
}

// Runs a line in a shell, as someone at a terminal who answers yes. Returns its stdout.
std::string type_in(const Home& home, const std::string& line) {
  const Fd keyboard = Fd::open("/dev/ptmx", O_RDWR | O_NOCTTY);
  check_errno(unlockpt(keyboard.get()), "unlock a terminal");
  write_all(keyboard.get(), "yes\n");
  const bool asks = line.starts_with("space apply") || line.starts_with("space destroy");
  Spawn shell = home.command({});
  shell.argv = {"bash", "-c",
                fmt::format("{}{}", asks ? fmt::format("exec <{}; ", ptsname(keyboard.get())) : "", line)};
  shell.env["PATH"] = fmt::format("{}:{}", build_folder().string(), std::getenv("PATH"));

  const Finished finished = run(shell, 15min, line.starts_with("space shell") ? "echo a shell as $(id -un)\n" : "");

  INFO(line << "\n" << finished.out << finished.err);
  REQUIRE(finished.exit_code == 0);
  return finished.out;
}

// Makes each change that a plan shows as "key: old -> new".
std::string changed_as_planned(std::string manifest, const std::string& plan) {
  for (const std::string_view indented : split(plan, '\n')) {
    const std::string_view line = trim(indented);
    const size_t arrow = line.find(" -> ");
    if (arrow == kNone) continue;
    std::string value(line.substr(arrow + 4));
    if (const size_t star = value.find('*'); star != kNone) {
      value.insert(value.find_first_of(",]", star), "\"").insert(star, "\"");
    }
    const std::string_view key = line.substr(0, line.find(':'));
    manifest = adapted(manifest, line.substr(0, arrow), fmt::format("{}: {}", key, value));
  }
  return manifest;
}

TEST_CASE("the README's plan is what its manifest gives") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  const std::string page = read_file(source_folder() / "README.md");
  const std::string shown = block_after(page, "```text\n");
  const std::string changed = changed_as_planned(manifest_in(page), shown);
  if (changed != manifest_in(page)) home.apply(manifest_in(page));
  home.write("fleet.yaml", changed);

  const std::string plan = home.checked({"plan"});

  for (const std::string_view line : split(shown, '\n')) CHECK_THAT(plan, contains(fmt::format("{}\n", line)));
}

TEST_CASE("slow: the README's manifest runs Python in a sandbox") {
  const World world;
  const Home home;
  const fs::path script = source_folder() / "tests/e2e/sources/python_image.sh";
  run_checked({.argv = {script, home.scratch(), build_folder() / "lib/space/busybox"}}, 10min);
  const TestRegistry registry;
  const std::string image = registry.push(home.scratch() / "layout", "python", "public/python:3");

  home.apply(adapted(manifest_in(read_file(source_folder() / "README.md")), "python:3.12-slim", image));

  CHECK(home.checked({"exec", "sandbox.builder[0]", "--", "python3", "-c", "print(6 * 7)"}) == "42\n");
  CHECK(home.space({"drift"}).exit_code == 0);
}

TEST_CASE("slow: getting started works from its first command to its last") {
  const World world;
  const Home home;
  const std::string page = adapted(read_file(source_folder() / "docs/getting-started.md"), "example.com", "good.test");
  home.write("fleet.yaml", manifest_in(page));

  std::string printed;
  for (const std::string& line : commands_in(page)) printed += type_in(home, line);

  for (const char* part : {"Fleet first is valid", "+ sandbox.dev will be created", "site serves good.test/\n",
                           "a shell as root\n", "- sandbox.dev will be deleted"}) {
    CHECK_THAT(printed, contains(part));
  }
  CHECK(home.json({"local", "status"})["agent"]["pid"].is_null());
}

}  // namespace
}  // namespace space::test
