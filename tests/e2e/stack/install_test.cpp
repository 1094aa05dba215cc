#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "support/base/undo.hpp"
#include "tests/e2e/harness/leftovers.hpp"
#include "tests/e2e/stack/fixtures.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// A copy of space from `cmake --install`, run by the user nobody. The test and what it starts have a mount namespace of
// their own, in which sudo reads the test's rules, so the machine's own never change.
class OrdinaryUser {
 public:
  explicit OrdinaryUser(const Home& home) : home_(&home) {
    const passwd* user = getpwnam("nobody");
    REQUIRE(user != nullptr);
    uid_ = user->pw_uid;
    gid_ = user->pw_gid;
    run_checked({.argv = {"cmake", "--install", build_folder(), "--prefix", home.scratch() / "prefix"}}, 3min);
    run_checked({.argv = {"chown", "-R", fmt::format("{}:{}", uid_, gid_), home.path().parent_path()}}, 3min);
    set_sudo_rule("");
    check_errno(unshare(CLONE_NEWNS), "make a mount namespace");
    check_errno(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep mounts in the namespace");
    check_errno(mount(sudoers().c_str(), "/etc/sudoers", nullptr, MS_BIND, nullptr),
                "lay the test's rules over sudo's");
  }

  void set_sudo_rule(const std::string& rule) const {
    write_file(sudoers(), "Defaults env_reset, use_pty, !syslog, !mail_no_user, !fqdn\n" + rule + "\n", 0440);
  }

  Finished space(const Arguments& arguments) const {
    Spawn spawn = home_->command(arguments);
    spawn.argv[0] = home_->scratch() / "prefix/bin/space";
    spawn.env["HOME"] = home_->scratch();
    // With no terminal, sudo cannot ask whoever runs the tests for a password.
    spawn.own_session = true;
    spawn.before_exec = [this] { return setgroups(0, nullptr) == 0 && setgid(gid_) == 0 && setuid(uid_) == 0; };
    return run(spawn, 15min);
  }

 private:
  fs::path sudoers() const { return home_->scratch() / "sudoers"; }

  const Home* home_;
  uid_t uid_;
  gid_t gid_;
  Fd first_namespace_ = Fd::open("/proc/self/ns/mnt", O_RDONLY);
  Undo restore_{[this, folder = fs::current_path()] {
    clear_leftovers(home_->path());
    fs::remove_all(home_->path());
    check_errno(setns(first_namespace_.get(), CLONE_NEWNS), "leave the mount namespace");
    fs::current_path(folder);
  }};
};

TEST_CASE("an ordinary user of an installed copy plans without root, and applies through sudo") {
  const Home home(Environment{{"SPACE_ACCEL", "tcg"}, {"SPACE_STORE_SIZE", "3GiB"}});
  home.write_manifest(kOneSandbox);
  const OrdinaryUser user(home);

  const Finished planned = user.space({"plan"});
  CHECK_THAT(planned.out, contains("2 to create"));
  CHECK(planned.err.empty());
  CHECK_THAT(user.space({"apply", "--auto-approve"}).err, contains("cannot start the agent through sudo"));

  user.set_sudo_rule("nobody ALL=(root) NOPASSWD: ALL");
  const Finished applied = user.space({"apply", "--auto-approve"});
  INFO(applied.err);
  REQUIRE(applied.exit_code == 0);
  CHECK(applied.err.starts_with("Starting the node agent through sudo"));
  const Json agent = Json::parse(user.space({"local", "status", "--format", "json"}).out)["agent"];
  CHECK(agent["accelerator"] == Json("tcg"));
  CHECK_THAT(read_file("/proc/" + agent["pid"].dump() + "/environ"), contains("SPACE_STORE_SIZE=3GiB"));
  CHECK_THAT(user.space({"doctor"}).out, contains(home.scratch() / "prefix/lib/space/vmlinux"));
  CHECK_THAT(home.space({"plan"}).err, contains("belongs to another user"));

  // Once the agent runs, nothing needs sudo again.
  user.set_sudo_rule("");
  CHECK(user.space({"exec", "sandbox.dev", "--", "echo", "[a,b]"}).out == "[a,b]\n");
  CHECK(user.space({"local", "down"}).exit_code == 0);
  CHECK(services_in(home.path()).empty());
  CHECK(mounts_in(home.path()).empty());
  CHECK(user.space({"plan"}).exit_code == 0);
}

}  // namespace
}  // namespace space::test
