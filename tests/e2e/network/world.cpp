#include "tests/e2e/network/world.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "agent/network/namespace.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr const char* kResolverSettings = "/etc/resolv.conf";
constexpr const char* kRootsVariable = "SSL_CERT_FILE";

constexpr std::string_view kNames = R"(
address=/good.test/other.test/11.0.0.2
address=/sandboxes.test/127.0.0.1
host-record=loopback.test,127.0.0.1
host-record=node.test,11.0.0.1
host-record=short.test.search.test,11.0.0.2
host-record=twice.test,11.0.0.3
host-record=twice.test,11.0.0.2
host-record=mixed.test,127.0.0.1
host-record=mixed.test,11.0.0.2
cname=alias.test,loopback.test
local=/test/
)";

void leave_the_machines_network() {
  check_errno(unshare(CLONE_NEWNET | CLONE_NEWNS), "make the test's namespaces, which needs root");
  check_errno(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "keep the test's mounts to itself");
  // Our copies of other tests' stores would keep their loop devices busy.
  const std::string mounts = read_file("/proc/thread-self/mounts");
  const std::string scratch = (fs::temp_directory_path() / "").string();
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    if (line.starts_with("/dev/loop") && fields.at(1).starts_with(scratch)) {
      umount2(std::string(fields[1]).c_str(), MNT_DETACH);
    }
  }
}

}  // namespace

Spawn shell_in(int netns, const std::string& script) {
  // A new environment, so that no proxy of the machine's is used.
  return {.argv = {"sh", "-ec", script},
          .env = {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}},
          .inherit_env = false,
          .before_exec = [netns] { return setns(netns, CLONE_NEWNET) == 0; }};
}

World::World() {
  leave_the_machines_network();
  write_file(folder() / "resolv.conf", "nameserver 127.0.0.1\nsearch search.test\n", 0644);
  check_errno(mount((folder() / "resolv.conf").c_str(), kResolverSettings, nullptr, MS_BIND, nullptr),
              "name the test's DNS server");

  const Fd node = Fd::open("/proc/thread-self/ns/net", O_RDONLY);
  sites_ = agent::inside_new_namespace([] {});
  run_checked(shell_in(node.get(), fmt::format(R"(
    ip link set lo up
    ip link add uplink up type veth peer name eth0 netns /proc/{0}/fd/{1}
    ip address add 11.0.0.1/24 dev uplink
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=good.test \
      -keyout '{2}.key' -out '{2}.public' -addext 'subjectAltName=DNS:good.test,DNS:*.good.test,DNS:other.test'
    cat '{2}.public' '{2}.key' >'{2}')",
                                               getpid(), sites_.get(), certificate().string())),
              120s);
  run_checked(shell_in(sites_.get(), R"(
    ip link set eth0 up
    ip address add 11.0.0.2/24 dev eth0
    ip address add 11.0.0.3/24 dev eth0)"),
              120s);

  if (const char* roots = std::getenv(kRootsVariable)) earlier_roots_ = roots;
  setenv(kRootsVariable, (certificate().string() + ".public").c_str(), 1);

  write_file(folder() / "names", kNames);
  const std::string web_server = source_folder() / "tests/e2e/network/web_server.py";
  start_server("dns",
               {.argv = {"dnsmasq", "--no-daemon", "--no-resolv", "--no-hosts", "--log-queries", "--log-facility=-",
                         "--conf-file=" + (folder() / "names").string()}},
               "started");
  start_server("node", {.argv = {"python3", web_server, "node", "0.0.0.0", certificate()}}, "ready");
  start_server("site",
               {.argv = {"python3", web_server, "site", "11.0.0.2", certificate()},
                .before_exec = shell_in(sites_.get(), "").before_exec},
               "ready");
}

World::~World() {
  for (Process& server : servers_) server.kill();
  umount2(kResolverSettings, MNT_DETACH);
  if (earlier_roots_) {
    setenv(kRootsVariable, earlier_roots_->c_str(), 1);
  } else {
    unsetenv(kRootsVariable);
  }
}

void World::start_server(const std::string& name, Spawn spawn, const std::string& ready) {
  const fs::path path = folder() / (name + ".log");
  const Fd log = Fd::open(path, O_WRONLY | O_CREAT | O_APPEND);
  spawn.out = spawn.err = log.get();
  spawn.before_exec = [first = spawn.before_exec] {
    return (!first || first()) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
  };
  const Process& server = servers_.emplace_back(Process::spawn(spawn));
  wait_until("the test's server " + name, [&] {
    if (!server.alive()) FAIL(read_file(path));
    return read_file(path).find(ready) != std::string::npos;
  });
}

}  // namespace space::test
