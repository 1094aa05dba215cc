#include <fmt/core.h>
#include <sys/mount.h>

#include <cstdlib>

#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/agents/fixtures.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/debian_root.hpp"

namespace space::test {
namespace {

constexpr const char* kHosts = "/etc/hosts";
constexpr std::string_view kPlaceholder = "space-placeholder-";

void copy_example(const Home& home) { fs::copy(source_folder() / "examples/coding-agent", home.fleet()); }

// Under the names that the example has by default, so that none of its files is changed.
void serve_mirrors(World& world, const std::string& token) {
  const fs::path folder = world.folder();
  run_checked({.argv = {e2e_file("agents/mirrors.sh")}, .cwd = folder}, 120s);
  const fs::path roots = world.certificate().string() + ".public";
  write_file(roots, read_file(roots) + read_file(folder / "mirrors.crt"), 0644);
  write_file(folder / "hosts", "127.0.0.1 localhost\n11.0.0.3 git.example.com\n11.0.0.4 packages.example.com\n", 0644);
  check_errno(mount((folder / "hosts").c_str(), kHosts, nullptr, MS_BIND, nullptr), "name the mirrors");
  run_checked(shell_in(world.sites(), "ip address add 11.0.0.4/24 dev eth0"), 120s);

  const auto among_sites = shell_in(world.sites(), "").before_exec;
  world.start_server("git",
                     {.argv = {"python3", e2e_file("review/git_server.py"), "11.0.0.3", "443", folder / "mirrors.pem",
                               folder / "git", "x-access-token:" + token},
                      .before_exec = among_sites},
                     "ready");
  world.start_server("index",
                     {.argv = {"python3", e2e_file("agents/index_server.py"), "11.0.0.4", folder / "mirrors.pem"},
                      .cwd = folder / "index",
                      .before_exec = among_sites},
                     "ready");
}

// Runs one of the README's commands, with more words after it, and returns all that it printed.
std::string follow_readme(const Home& home, const std::string& command, const std::string& more = "") {
  REQUIRE_THAT(read_file(home.fleet() / "README.md"), contains('\n' + command));
  Spawn spawn = home.command({});
  spawn.argv = {"sh", "-c", fmt::format("PATH='{}':$PATH; {} {} 2>&1", build_folder().string(), command, more)};
  const Finished finished = run(spawn, 18min);
  INFO(command << "\n" << finished.out);
  REQUIRE(finished.exit_code == 0);
  return finished.out;
}

// From that heading of the script's output to the next.
std::string part_of(const std::string& output, const std::string& heading) {
  const size_t start = output.find("== " + heading);
  REQUIRE(start != std::string::npos);
  return output.substr(start, output.find("\n== ", start) - start);
}

// The placeholder is the control: the search must find it.
void check_lacks_token(const std::string& place, const std::string& token) {
  INFO(place);
  CHECK(run_checked({.argv = {"python3", e2e_file("injection/search.py"), place, token,
                              crypto::to_base64("x-access-token:" + token), std::string(kPlaceholder)}},
                    600s) == std::string(kPlaceholder));
}

TEST_CASE("the coding agent's example plans a pool that reads one repository and an index") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  copy_example(home);
  const auto is_allowed = [&](const std::string& method, const std::string& url) {
    return home.json({"explain", "module.agent.pool.coding", url, "--method", method})["allowed"].as_bool();
  };

  CHECK_THAT(home.checked({"plan"}), contains("Checks: 1 passed") && contains("bookworm"));
  CHECK(is_allowed("POST", "https://git.example.com/acme/app.git/git-upload-pack"));
  CHECK_FALSE(is_allowed("POST", "https://git.example.com/acme/other.git/git-upload-pack"));
  CHECK(is_allowed("GET", "https://packages.example.com/simple/greeter/"));
  CHECK_FALSE(is_allowed("POST", "https://packages.example.com/upload"));
}

TEST_CASE("slow: the coding agent's example clones with a token that it never sees, tests, breaks and rolls back") {
  const auto root = debian_root_of("coding-agent");
  if (!root) return;
  const std::string token = "token_" + to_hex(random_bytes(16));
  World world;
  serve_mirrors(world, token);
  const Undo forget_mirrors([] { umount2(kHosts, MNT_DETACH); });
  const Home home(Environment{{"GIT_TOKEN", token}});
  copy_example(home);
  fs::copy_file(*root, home.fleet() / "root.tar");

  const std::string applied = follow_readme(home, "space apply", "--auto-approve --var 'from={archive: ./root.tar}'");
  const std::string job = follow_readme(home, "./run.sh");

  CHECK_THAT(part_of(job, "Clone"), contains(std::string(kPlaceholder)));
  CHECK_THAT(part_of(job, "Install"), contains("installed greeter-1.0") && contains("Ran 1 test") && contains("\nOK"));
  CHECK_THAT(part_of(job, "Break"), contains("No module named 'greeter'"));
  CHECK_THAT(part_of(job, "Roll back"), contains("Greet the world") && contains("Ran 1 test") && contains("\nOK"));

  const std::string id = job.substr(job.rfind(' ') + 1, job.size() - job.rfind(' ') - 2);
  const auto inside = [&](const std::string& script) { return home.exec(id, "exec 2>&1; " + script).out; };
  CHECK(inside("bash -lc 'command -v pip'; id -un; pwd; sudo id -un") == "/opt/venv/bin/pip\nuser\n/workspace\nroot\n");
  CHECK_THAT(inside("git commit -q --allow-empty -m Change && git push"), contains("403"));
  CHECK_THAT(inside("git ls-remote https://git.example.com/acme/other.git"), contains("403"));
  CHECK_THAT(read_file(world.folder() / "git.log"), !contains("POST /acme/app.git/git-receive") && !contains("other"));

  const Json sandbox = home.json({"ls"}).items().at(0);
  REQUIRE(sandbox["id"] == Json(id));
  inside("env >/tmp/variables; sync");
  check_lacks_token(std::to_string(sandbox["pid"].as_integer()), token);
  check_lacks_token(sandbox["disk"].as_string(), token);
  std::string audit;
  wait_until("the audit log", [&] {
    audit = follow_readme(home, "space audit");
    return audit.find("other.git") != std::string::npos;
  });
  CHECK_THAT(audit, contains("git-upload-pack"));
  for (const std::string& printed : {applied, job, audit}) CHECK_THAT(printed, !contains(token));

  // So the server does demand the token, and git does not wait for a person.
  home.checked({"credential", "set", "git"}, "another-token");
  CHECK_THAT(inside("git fetch"), contains("terminal prompts disabled"));

  follow_readme(home, "space destroy", "--auto-approve");
}

}  // namespace
}  // namespace space::test
