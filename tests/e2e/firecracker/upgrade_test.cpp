#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>

#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"
#include "support/base/unix_socket.hpp"
#include "tests/e2e/firecracker/release_archive.hpp"
#include "tests/e2e/firecracker/rig.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr std::string_view kTiny = "templates: {tiny: {from: {builtin: busybox}, memory: 129MiB, disk: 64MiB}}\n";

// The real programs, of which copies that tell another version stand for another release.
class Releases {
 public:
  explicit Releases(Home& home) : home_(&home) {
    home.environment()["SPACE_FIRECRACKER"] = prefix() / "bin/firecracker";
  }

  std::string first() const { return version_; }
  std::string next() const { return version_.substr(0, version_.size() - 1) + (version_.back() == '9' ? "8" : "9"); }

  // Returns what the command told.
  std::string install(const std::string& version) const {
    const std::string name = program_.filename();
    const fs::path jailer = program_.parent_path() / ("jailer" + name.substr(std::string_view("firecracker").size()));
    const ReleaseArchive release(version, renamed(program_, version), renamed(jailer, version), "");
    const Finished installed = home_->space(
        {"install", "firecracker", "--from", "/proc/self/fd/0", "--sha256", release.sha256, "--prefix", prefix()},
        release.bytes);
    INFO(installed.err);
    REQUIRE(installed.exit_code == 0);
    return installed.err;
  }

 private:
  fs::path prefix() const { return home_->scratch() / "prefix"; }

  std::string renamed(const fs::path& program, const std::string& version) const {
    std::string bytes = read_file(program);
    for (size_t at = 0; (at = bytes.find(version_, at)) != std::string::npos; ++at)
      version.copy(&bytes[at], version.size());
    return bytes;
  }

  std::string version_of_program() const {
    const std::string said = run_checked({.argv = {program_, "--version"}}, 3min);
    return std::string(split(split(said, '\n').front(), 'v').back());
  }

  Home* home_;
  fs::path program_ = fs::canonical(find_program(setting("SPACE_FIRECRACKER").value_or("firecracker")).value());
  std::string version_ = version_of_program();
};

std::string finding(const Home& home, std::string_view name) {
  const Json report = home.json({"doctor"});
  for (const Json& check : report["checks"].items()) {
    if (check["name"] == name) return check["status"].as_string() + ": " + check["detail"].as_string();
  }
  return "";
}

fs::path proc_of(const Home& home, std::string_view address) { return "/proc/" + home.sandbox(address)["pid"].dump(); }

// The body of Firecracker's answer.
Json ask_vmm(const fs::path& proc, std::string_view path) {
  const Fd socket = connect_unix(proc / "root/api.sock", SOCK_STREAM);
  write_all(socket.get(), fmt::format("GET {} HTTP/1.1\r\n\r\n", path));
  std::string reply(1 << 16, '\0');
  reply.resize(read_some(socket.get(), reply));
  return Json::parse(reply.substr(reply.find("\r\n\r\n")));
}

size_t count_firecrackers() {
  return std::ranges::count_if(list_folder("/proc"), [](const std::string& pid) {
    std::error_code ended;
    return fs::read_symlink("/proc/" + pid + "/exe", ended).filename() == "firecracker";
  });
}

TEST_CASE("slow: Firecracker is installed and upgraded under running VMs") {
  if (!have_firecracker()) return;
  Rig rig;
  rig.boot_to_test("e2e_firecracker", "[upgrade]");
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("in the rig: a node goes from QEMU to Firecracker, and on to its next version", "[.][upgrade]") {
  Home home(rig_home());
  home.environment()["SPACE_DISK_RATE"] = "100MiB/s";
  const Releases releases(home);
  const auto apply = [&](std::string_view more) {
    home.apply(fmt::format("{}sandboxes: {{old: {{template: tiny, isolation: kvm}}, {}}}", kTiny, more));
  };
  apply("");
  CHECK_THAT(finding(home, "driver"), contains("ok: qemu") && contains("on kvm is in use"));
  home.exec("sandbox.old", "echo disk > /note; echo memory > /dev/shm/note");

  // An install orphans no VM of QEMU's, even when the agent starts again.
  CHECK_THAT(releases.install(releases.first()),
             contains("stays on QEMU") && contains("template.tiny of fleet test (qemu"));
  home.kill_agent();
  CHECK(home.exec("sandbox.old", "cat /dev/shm/note").out == "memory\n");
  CHECK_THAT(finding(home, "driver"), contains("warning: qemu") && contains("stays while VMs run on it"));
  home.environment()["SPACE_DRIVER"] = "firecracker";
  CHECK_THAT(home.space({"plan"}).err, contains("runs with qemu"));
  home.checked({"local", "down"});
  home.environment().erase("SPACE_DRIVER");

  apply("clone: {template: tiny}");
  CHECK(finding(home, "driver") ==
        fmt::format("ok: firecracker {} on kvm is in use: a guest booted on it", releases.first()));
  CHECK(home.exec("sandbox.old", "cat /note").out == "disk\n");
  home.exec("sandbox.clone", "echo memory > /dev/shm/note");
  const Json settings = ask_vmm(proc_of(home, "sandbox.clone"), "/vm/config");
  CHECK(settings["drives"].items().at(0)["rate_limiter"]["bandwidth"]["size"] == Json(Bytes::mib(20).count()));
  CHECK(settings["network-interfaces"].items().at(0)["tx_rate_limiter"].is_object());

  apply("clone: {template: tiny, state: paused}");
  const std::string outdated = fmt::format("template.tiny of fleet test (firecracker {})", releases.first());
  CHECK_THAT(releases.install(releases.next()), contains("lose nothing") && contains(outdated));
  CHECK_THAT(finding(home, "snapshots"), contains("warning: ") && contains(outdated));

  // The next agent erases the snapshot whose memory the paused clone still maps.
  home.kill_agent();
  apply("clone: {template: tiny}, fresh: {template: tiny}");
  write_file("/proc/sys/vm/drop_caches", "1");
  CHECK(finding(home, "snapshots").starts_with("ok: "));
  CHECK(home.exec("sandbox.clone", "cat /dev/shm/note").out == "memory\n");
  CHECK(ask_vmm(proc_of(home, "sandbox.clone"), "/")["vmm_version"] == Json(releases.first()));
  CHECK(ask_vmm(proc_of(home, "sandbox.fresh"), "/")["vmm_version"] == Json(releases.next()));
}

TEST_CASE("slow: Firecracker's edges hold on cgroups of version 1") {
  if (!have_firecracker()) return;
  Rig rig;
  rig.boot({"bash", "-ec", R"(
    umount /sys/fs/cgroup
    mount -t tmpfs cgroups /sys/fs/cgroup
    for name in cpu memory; do mkdir /sys/fs/cgroup/$name; mount -t cgroup -o $name $name /sys/fs/cgroup/$name; done
    exec "$0" "[edges]")",
            build_folder() / "tests/e2e_firecracker"});
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("in the rig: a killed start leaves nothing, sizes may be odd, and vsock leads nowhere", "[.][edges]") {
  Environment environment = rig_home();
  // Longer than a socket's address can be.
  environment["SPACE_HOME"] = "/data/" + std::string(120, 'h');
  environment["SPACE_DRIVER"] = "firecracker";
  Home home(environment);
  const fs::path machines = fs::path(environment["SPACE_HOME"]) / "agent/machines";
  home.write_manifest(
      "templates: {tiny: {from: {builtin: busybox}, cpus: 3, memory: 131MiB, disk: 64MiB}}\n"
      "sandboxes: {dev: {template: tiny}}");
  Started cut = home.start({"apply", "--auto-approve"});
  wait_until(
      "a template's VM starts",
      [&] { return !cut.process.alive() || (!list_folder(machines).empty() && count_firecrackers() > 0); }, kRigLimit);
  home.kill_agent();
  cut.finish();
  CHECK_THAT(read_file("/proc/self/mounts"), !contains("/machines/"));

  home.checked({"apply", "--auto-approve"});
  CHECK(count_firecrackers() == 1);
  CHECK(home.exec("sandbox.dev", "nproc; cat /sys/block/vda/queue/write_cache /sys/class/misc/hw_random/rng_current")
            .out == "3\nwrite back\nvirtio_rng.0\n");
  const std::string id = home.sandbox("sandbox.dev")["id"].as_string();
  CHECK_THAT(read_file(proc_of(home, "sandbox.dev") / "cgroup"), contains(":memory:/space-") && contains(id));

  // Where an unjailed Firecracker would connect its guest.
  const Fd bait = listen_unix(machines / id / "channel.sock_52", SOCK_STREAM);
  const fs::path probe = home.scratch() / "probe";
  run_checked({.argv = {"cc", "-static", "-nostdlib", "-fno-stack-protector", "-o", probe,
                        source_folder() / "tests/e2e/firecracker/vsock_probe.c"}},
              kRigLimit);
  CHECK(home.exec("sandbox.dev", "cat > /probe; chmod +x /probe; /probe; echo $?", read_file(probe)).out == "0\n");

  home.exec("sandbox.dev", "(sleep 1; poweroff -f) > /dev/null 2>&1 &");
  wait_until("the VM of a guest that powered off ends", [] { return count_firecrackers() == 0; });
  CHECK(home.sandbox("sandbox.dev")["state"] == "dead");

  home.write_manifest("templates: {large: {from: {builtin: busybox}, cpus: 33, memory: 128MiB, disk: 64MiB}}");
  CHECK_THAT(home.space({"apply", "--auto-approve"}).err, contains("at most 32") && contains("SPACE_DRIVER=qemu"));
  home.checked({"local", "down"});
  home.environment().erase("SPACE_DRIVER");
  home.checked({"plan"});
  CHECK_THAT(finding(home, "driver"), contains("qemu") && contains("template.large has more than Firecracker's 32"));
}

}  // namespace
}  // namespace space::test
