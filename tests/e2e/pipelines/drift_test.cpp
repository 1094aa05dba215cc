#include <fmt/core.h>
#include <unistd.h>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr Duration kLimit = 5min;
constexpr std::array kFormats{"text", "json", "markdown", "html"};

constexpr std::string_view kFleet = R"(
  variables: {count: {type: integer, default: 2}, key: {type: string, sensitive: true, default: first-secret}}
  templates: {tiny: {from: {builtin: busybox}, memory: 128MiB, disk: 256MiB}}
  sandboxes:
    dev: {template: tiny, count: "${{ var.count }}", env: {KEY: "${{ var.key }}"}}
    last: {template: tiny, depends_on: [sandbox.dev]})";

// Every row of the database, and every file of the agent and of the fleet.
std::string all_that_lasts(const Home& home) {
  std::string all;
  const std::string dump = run_checked({.argv = {"pg_dump", "--data-only", home.database_url()}}, kLimit);
  for (const std::string_view line : split(dump, '\n')) {
    // The key of \restrict is new in each dump.
    if (!line.starts_with('\\')) all += fmt::format("{}\n", line);
  }
  for (const fs::path& folder : {home.agent_data(), home.fleet()}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      all += fmt::format("{} {}\n", entry.path().string(), entry.last_write_time().time_since_epoch().count());
    }
  }
  return all;
}

TEST_CASE("drift takes variables, changes nothing, and tells a silent node from drift") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(kFleet);
  write_file(home.scratch() / "more.yaml", "count: 3");
  const std::string before = all_that_lasts(home);
  REQUIRE_THAT(before, contains("sandbox.dev[1]"));

  for (const char* format : kFormats) {
    CAPTURE(format);
    CHECK(home.space({"drift", "--format", format}).exit_code == 0);
    const Finished ahead = home.space(
        {"drift", "--format", format, "--var-file", home.scratch() / "more.yaml", "--var", "key=second-secret"});
    CHECK(ahead.exit_code == 2);
    CHECK_THAT(ahead.out, contains("sandbox.dev[2]") && contains("(sensitive)") && !contains("-secret"));
  }
  CHECK(all_that_lasts(home) == before);
  CHECK_THAT(home.checked({"graph", "--var", "count=3"}),
             contains(R"("sandbox.last" -> "sandbox.dev[2]" [style=dashed];)"));

  // With a folder in place of its log, the agent cannot be started again.
  home.kill_agent();
  fs::remove(home.path() / "agent.log");
  make_folders(home.path() / "agent.log");
  const Finished silent = home.space({"drift", "--format", "json"});
  fs::remove(home.path() / "agent.log");
  CHECK(silent.exit_code == 1);
  CHECK(Json::parse(silent.out)["status"] == "unknown");
  CHECK(Json::parse(silent.out)["findings"].items().at(0)["type"] == "silent");
}

TEST_CASE("in the middle of an apply every form of drift says in progress") {
  Home home;
  home.write_manifest(R"(
    templates: {slow: {from: {builtin: busybox}, memory: 128MiB, disk: 256MiB, run: ["sleep 9999"]}})");
  Started apply = home.start({"apply", "--auto-approve"});
  wait_until("the build has begun", [&] { return apply.err().find("template.slow: creating") != std::string::npos; });

  for (const char* format : kFormats) {
    CAPTURE(format);
    const Finished drift = home.space({"drift", "--format", format});
    CHECK(drift.exit_code == 1);
    CHECK_THAT(drift.out, (contains("in progress") || contains("in_progress")) && !contains("template.slow"));
  }
}

TEST_CASE("slow: Chromium shows the text of a hostile guest and manifest as text") {
  const std::optional<fs::path> chromium = find_program("chromium");
  if (!chromium) {
    WARN("SKIPPED: chromium is not on the PATH, so no browser has read the drift page");
    return;
  }
  Home home;
  home.apply(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 128MiB, disk: 256MiB}}
    sandboxes: {dev: {template: tiny, for_each: ["</text></svg><img src=x>"]}})");
  const Json sandbox = home.json({"ls"}).items().at(0);
  const std::string words = "</pre><script>document.title='taken'</script><iframe src=x>";
  home.exec(sandbox["id"].as_string(), "cat > /dev/console", words + '\n');
  wait_until("the console shows it",
             [&] { return home.checked({"logs", sandbox["id"].as_string()}).find(words) != std::string::npos; });
  Process::adopt(identify_process(static_cast<pid_t>(sandbox["pid"].as_integer())).value()).value().kill();
  const Finished drift = home.space({"drift", "--format", "html"});
  REQUIRE(drift.exit_code == 2);
  write_file(home.scratch() / "drift.html", drift.out);

  Spawn browser{.argv = {*chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                         "--disable-background-networking", "--disable-component-update", "--disable-sync",
                         "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--enable-logging=stderr",
                         "--user-data-dir=" + (home.scratch() / "profile").string(), "--dump-dom",
                         "file://" + (home.scratch() / "drift.html").string()}};
  if (geteuid() == 0) browser.argv.emplace_back("--no-sandbox");
  const Finished shown = run(browser, kLimit);

  CHECK_THAT(shown.out, contains("<title>Drift of fleet test</title>"));
  CHECK_THAT(shown.out, contains("<g class=\"box high\""));
  CHECK_THAT(shown.out, contains("&lt;/svg&gt;&lt;img src=x&gt;") && contains("&lt;/pre&gt;&lt;script&gt;"));
  CHECK_THAT(shown.out, !contains("<script") && !contains("<img") && !contains("<iframe"));
  // It would complain there of anything that the page's policy had kept it from loading.
  CHECK_THAT(shown.err, !contains("CONSOLE"));
}

}  // namespace
}  // namespace space::test
