#include <cstdlib>

#include "tests/e2e/agents/fixtures.hpp"
#include "tests/e2e/harness/api.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/debian_root.hpp"

namespace space::test {
namespace {

constexpr std::string_view kManifest = R"(
  modules:
    web:
      source: builtin/browser-agent
      inputs:
        from: {archive: ./root.tar}
        allow: [good.test, "*.good.test"]
        deny: [{host: good.test, paths: [/admin/**]}]
        flags: ["--user-agent=an agent's $HOME; browser"]
        warm: 1
)";

// A claim, with its DevTools port forwarded.
class Browser {
 public:
  explicit Browser(Home& home) : id_(trim(home.checked({"claim", "browser"}))) {
    const Started forward = home.start({"port-forward", id_, ":9222"});
    wait_until("the port to be forwarded", [&] {
      if (!forward.process.alive()) FAIL(forward.err());
      return forward.out().ends_with('\n');
    });
    address_ = forward.out().substr(0, forward.out().find(' '));
  }

  const std::string& id() const { return id_; }

  // What drive.py prints.
  Json visit(const Arguments& urls) const {
    Arguments argv{std::getenv("SPACE_TEST_PYTHON"), e2e_file("agents/drive.py"), address_};
    argv.insert(argv.end(), urls.begin(), urls.end());
    return Json::parse(run_checked({.argv = argv, .env = {{"PATH", "/usr/bin:/bin"}}, .inherit_env = false}, 15min));
  }
  std::string page(const std::string& url) const { return visit({url})[url].as_string(); }

 private:
  std::string id_;
  std::string address_;
};

TEST_CASE("the browser module's policy is its list of sites, which cannot be empty") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.write_manifest("modules: {web: {source: builtin/browser-agent, inputs: {allow: [good.test]}}}");
  CHECK(home.json({"explain", "module.web.pool.browser", "https://good.test/"})["allowed"] == true);
  CHECK(home.json({"explain", "module.web.pool.browser", "https://other.test/"})["allowed"] == false);

  home.write_manifest("modules: {web: {source: builtin/browser-agent, inputs: {allow: []}}}");
  CHECK_THAT(home.space({"validate"}).err, contains("name at least one site"));
}

TEST_CASE("slow: the browser module's Chromium loads an allowed page over a forwarded port, and is refused others") {
  if (std::getenv("SPACE_TEST_PYTHON") == nullptr) {
    WARN("SKIPPED: SPACE_TEST_PYTHON is not set. `./dev test` installs Playwright");
    return;
  }
  const auto root = debian_root_of("browser-agent");
  if (!root) return;
  const World world;
  Home home;
  fs::copy_file(*root, home.fleet() / "root.tar");
  home.apply(kManifest);
  const Browser browser(home);

  const Json seen = browser.visit({"https://good.test/page", "https://good.test/admin/users", "https://other.test/"});

  CHECK_THAT(seen["https://good.test/page"].as_string(), contains("200 site serves good.test/page"));
  CHECK_THAT(seen["https://good.test/admin/users"].as_string(), contains("403 space gateway: GET good.test"));
  CHECK_THAT(seen["https://other.test/"].as_string(), contains("ERR_NAME_NOT_RESOLVED"));
  CHECK_THAT(world.site_log(), !contains("other.test") && !contains("/admin"));
  CHECK(seen["agent"] == "an agent's $HOME; browser");
  // Chromium's own sandbox is on.
  CHECK_THAT(home.exec(browser.id(), "grep -h ^Seccomp: /proc/[0-9]*/status").out, contains("Seccomp:\t2"));

  // Both woke up in the same run of Chromium.
  const Browser other(home);
  CHECK(other.visit({})["random"] != seen["random"]);
  home.checked({"release", other.id()});

  home.checked({"ca", "rotate"});
  CHECK_THAT(browser.page("https://rotated.good.test/"), contains("200 site serves"));

  const Api api(home);
  const std::string version = "/v1/sandboxes/" + browser.id() + "/ports/9222/proxy/json/version";
  const std::string first_run = api.call("GET", version).body;
  REQUIRE_THAT(first_run, contains("webSocketDebuggerUrl"));
  api.checked("POST", "/v1/sandboxes/" + browser.id() + "/commands/service.chromium/kill");
  wait_until(
      "Chromium to start again",
      [&] {
        const ApiReply reply = api.call("GET", version);
        return reply.status == 200 && reply.body != first_run;
      },
      10min);
  CHECK_THAT(browser.page("https://restarted.good.test/"), contains("200 site serves"));
}

}  // namespace
}  // namespace space::test
