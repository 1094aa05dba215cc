#include <fcntl.h>

#include "tests/e2e/node/host.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFleet =
    "egress: {web: {allow: [site.test]}}\n"
    "sandboxes: {dev: {template: tiny, egress: web}}\n"
    "pools: {agents: {template: tiny, warm: 1}}";

void check_drift_is_found_and_mended(const Home& home, const std::string& code) {
  INFO(code);
  const Finished drift = home.space({"drift", "--format", "json"});
  CHECK(drift.exit_code == 2);
  CHECK_THAT(drift.out, contains(code));
  home.checked({"apply", "--auto-approve"});
  CHECK(home.space({"drift"}).exit_code == 0);
  CHECK(vmms_of(home) == listed_pids(home));
}

std::string nft(pid_t vmm, const std::string& command) {
  return run_checked({.argv = {"nsenter", "--target", std::to_string(vmm), "--net", "nft", command}}, 60s);
}

void delete_subvolume(const fs::path& path) { run_checked({.argv = {"btrfs", "subvolume", "delete", path}}, 60s); }

TEST_CASE("drift finds a killed VM, changed rules, a deleted disk and a pool that cannot refill") {
  const Home home;
  home.apply(with_tiny(kFleet));
  CHECK(home.space({"drift"}).exit_code == 0);
  const auto dev = [&] { return home.sandbox("sandbox.dev"); };
  const Json first = dev();
  output_of(home, "sandbox.dev", "echo kept > /note; sync");

  kill_process(pid_of(first));
  check_drift_is_found_and_mended(home, "vm_dead");
  CHECK(output_of(home, "sandbox.dev", "cat /note") == "kept");

  const pid_t vmm = pid_of(dev());
  const std::string rules = nft(vmm, "list ruleset");
  nft(vmm, "flush ruleset");
  check_drift_is_found_and_mended(home, "rules_changed");
  CHECK(nft(vmm, "list ruleset") == rules);

  delete_subvolume(fs::path(first["disk"].as_string()).parent_path());
  check_drift_is_found_and_mended(home, "disk_missing");
  CHECK(dev()["id"] != first["id"]);

  const pid_t survivor = pid_of(dev());
  for (const std::string& name : subvolumes_of(home)) {
    if (name.starts_with("template-")) delete_subvolume(home.agent_data() / "store" / name);
  }
  for (const pid_t pid : vmms_of(home)) {
    if (pid != survivor) kill_process(pid);
  }
  check_drift_is_found_and_mended(home, "pool_short");
  CHECK(pid_of(dev()) == survivor);
}

TEST_CASE("drift finds a hung guest, an altered template and a subvolume that nothing owns") {
  Home home;
  home.apply(with_tiny("sandboxes: {dev: {template: tiny}}"));
  const fs::path store = home.agent_data() / "store";
  const pid_t vmm = pid_of(home.sandbox("sandbox.dev"));

  const auto is_build = [](const std::string& name) {
    return name.starts_with("template-") && std::ranges::count(name, '.') == 1;
  };
  const auto before = subvolumes_of(home);
  const std::string build = *std::ranges::find_if(before, is_build);
  write_all(Fd::open(store / build / "disk.img", O_WRONLY).get(), "altered");
  check_drift_is_found_and_mended(home, "build_altered");
  CHECK_FALSE(fs::exists(store / build));
  CHECK(pid_of(home.sandbox("sandbox.dev")) == vmm);

  // The guest's root freezes its daemon, and the VMM still answers.
  home.start({"exec", "sandbox.dev", "--", "sh", "-c",
              "mkdir /sys/fs/cgroup/ice; cd /sys/fs/cgroup/ice; echo 1 > cgroup.procs; echo 1 > cgroup.freeze"});
  wait_until("it is hung", [&] { return home.sandbox("sandbox.dev")["state"] == "hung"; });
  check_drift_is_found_and_mended(home, "vm_hung");

  run_checked({.argv = {"btrfs", "subvolume", "create", store / "left-behind"}}, 60s);
  const Finished drift = home.space({"drift"});
  CHECK(drift.exit_code == 2);
  CHECK_THAT(drift.out, contains("left-behind"));
  home.checked({"destroy", "--auto-approve"});
  CHECK(subvolumes_of(home) == std::vector<std::string>{"left-behind"});
}

TEST_CASE("a guest that powers itself off is drift") {
  const Home home;
  home.apply(with_tiny("sandboxes: {dev: {template: tiny}}"));
  home.exec("sandbox.dev", "echo farewell > /dev/console; (sleep 1; poweroff -f) >/dev/null 2>&1 &");
  wait_until("its VMM is cleared away", [&] { return vmms_of(home).empty(); });
  CHECK(home.sandbox("sandbox.dev")["state"] == "dead");
  CHECK_THAT(home.checked({"logs", "sandbox.dev"}), contains("farewell"));
  check_drift_is_found_and_mended(home, "vm_dead");
}

TEST_CASE("destroy leaves no process, subvolume, cgroup, tap or rule") {
  const Home home;
  home.apply(with_tiny(kFleet));
  const pid_t vmm = pid_of(home.sandbox("sandbox.dev"));
  const std::string prefix = cgroup_prefix_of(vmm);
  CHECK(processes_in(prefix).size() == 3);  // two VMMs and the gateway
  const std::string netns = fs::read_symlink(fmt::format("/proc/{}/ns/net", vmm));
  const auto agent_holds = [&](const std::string& target) {
    const fs::path fds = fmt::format("/proc/{}/fd", home.agent_pid());
    return std::ranges::any_of(list_folder(fds), [&](const std::string& fd) {
      std::error_code closed;
      return fs::read_symlink(fds / fd, closed) == target;
    });
  };
  CHECK(agent_holds(netns));

  home.checked({"destroy", "--auto-approve"});
  CHECK(processes_in(prefix).empty());
  CHECK(subvolumes_of(home).empty());
  CHECK(list_folder(home.agent_data() / "machines").empty());
  for (const char* hierarchy : {"/sys/fs/cgroup", "/sys/fs/cgroup/memory", "/sys/fs/cgroup/cpu"}) {
    const fs::path parent = fs::path(hierarchy) / prefix;
    for (const std::string& name : list_folder(parent)) {
      if (fs::is_directory(parent / name)) CHECK(name == "gateways");
    }
  }
  // The tap and the rules are in the VM's namespace, which ends once nothing holds it.
  CHECK_FALSE(agent_holds(netns));
  CHECK_FALSE(agent_holds("/dev/net/tun"));
}

}  // namespace
}  // namespace space::test
