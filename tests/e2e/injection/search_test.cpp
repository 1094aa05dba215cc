#include <fmt/core.h>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/injection/echo_site.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr std::string_view kManifest = R"(
templates: {{tiny: {{from: {{builtin: busybox}}, memory: 256MiB}}}}
credentials:
  api: {{from: {{env: API_TOKEN}}, user: robot, placeholder_env: TOKEN}}
egress:
  web:
    allow:
      - {{host: good.test, port: 8443, paths: [/api/**], credential: api}}
      - {{host: good.test, port: 8443, paths: [/basic/**], credential: api, as: basic}}
      - {{host: good.test, port: 8443, paths: [/session], credential: api, as: form}}
      - {{host: good.test, port: 8443, paths: [/home]}}
sandboxes:
  dev: {{template: tiny, egress: web, env: {{DECLARED: {}}}}}
)";

// What the guest hears is kept in its memory and on its disk. The site repeats a control as it does the secret.
constexpr std::string_view kUse = R"sh(
  site=https://good.test:8443
  {{
    for how in plain split gzip br head base64; do
      curl -sSi --compressed -H "Authorization: Bearer $TOKEN" $site/api/{0}/$how
    done
    curl -sS $site/basic/plain
    curl -sS -d password=$TOKEN $site/session
    curl -sS $site/home
    curl -sS -H "Cookie: {0}" $site/home
  }} 2>&1 | tee /heard
  sync)sh";

std::string word(std::string_view prefix) { return std::string(prefix) + to_hex(random_bytes(12)); }

// The words that are at a path, or in the memory of a process, with spaces between.
std::string search(const std::string& place, const std::vector<std::string>& words) {
  std::vector<std::string> argv{"python3", script("search.py"), place};
  argv.insert(argv.end(), words.begin(), words.end());
  return run_checked({.argv = argv}, 600s);
}

TEST_CASE("slow: a secret that was used and echoed is nowhere in the guest, the state, the plans or the logs") {
  const std::string secret = word("secret_");
  const std::string replacement = word("replacement_");
  // The controls: the search must find these where they are known to be.
  const std::string declared = word("declared_");
  const std::string echoed = word("echoed_");

  World world;
  const EchoSite site(world);
  const Home home(Environment{{"API_TOKEN", secret}});
  std::string printed;
  const auto space = [&](const Arguments& arguments, std::string_view input = {}) {
    const Finished finished = home.space(arguments, input);
    INFO(finished.err);
    REQUIRE(finished.exit_code == 0);
    printed += finished.out + finished.err;
    return finished.out;
  };
  const fs::path plan = home.scratch() / "saved.plan";
  home.write_manifest(fmt::format(kManifest, declared));
  space({"plan", "--format", "json", "--out", plan});
  space({"apply", plan});
  install_program(home, "sandbox.dev", "curl");

  const Arguments use{"exec", "sandbox.dev", "--", "sh", "-c", fmt::format(kUse, echoed)};
  const std::string heard = space(use);
  REQUIRE_THAT(heard, contains("you sent Bearer " + std::string(secret.size(), '*')) && contains("cookie " + echoed));
  space({"credential", "set", "api"}, replacement);
  space(use);
  std::vector<std::string> forbidden;
  for (const std::string& value : {secret, replacement}) {
    const std::string basic = crypto::to_base64("robot:" + value);
    REQUIRE_THAT(site.log(), contains("with Bearer " + value) && contains("with Basic " + basic) &&
                                 contains("urlencoded with " + value));
    forbidden.insert(forbidden.end(), {value, basic, to_hex(value), crypto::to_base64(value).substr(0, 40),
                                       crypto::to_base64("you sent Bearer " + value).substr(24, 32)});
  }
  const auto holds_only = [&](const std::string& place, const std::string& control) {
    INFO(place);
    std::vector<std::string> words = forbidden;
    words.push_back(control);
    CHECK(search(place, words) == control);
  };

  const Json sandbox = home.sandbox("sandbox.dev");
  holds_only(std::to_string(sandbox["pid"].as_integer()), echoed);
  holds_only(home.agent_data() / "store" / sandbox["id"].as_string() / "disk.img", echoed);
  holds_only(plan, declared);

  wait_until("the audit log", [&] { return space({"audit", "--format", "json"}).find(echoed) != std::string::npos; });
  space({"egress", "log"});
  space({"credential", "ls"});
  space({"show"});
  space({"history"});
  space({"logs", "sandbox.dev"});
  write_file(home.scratch() / "printed", printed);
  holds_only(home.scratch() / "printed", echoed);

  const fs::path dump = home.scratch() / "dump.sql";
  run_checked({.argv = {"pg_dump", "--file", dump, home.database_url()}}, 300s);
  holds_only(dump, echoed);
  // The database's own files, the agent's folder with the store, and every log.
  holds_only(home.path(), echoed);
}

}  // namespace
}  // namespace space::test
