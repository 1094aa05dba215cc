#include "support/base/undo.hpp"
#include "tests/e2e/firecracker/rig.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// The listed VMs, by address.
std::multimap<std::string, Json> vms_of(const Home& home) {
  std::multimap<std::string, Json> vms;
  const Json listing = home.json({"ls", "--all"});
  for (const Json& entry : listing.items()) {
    if (!entry["pid"].is_null()) vms.emplace(entry["address"].as_string(), entry);
  }
  return vms;
}

fs::path proc_of(const Json& vm) { return "/proc/" + vm["pid"].dump(); }

void kill_vm(const Json& vm) {
  Process::adopt(identify_process(static_cast<pid_t>(vm["pid"].as_integer())).value()).value().kill();
}

TEST_CASE("slow: the quickstart works on Firecracker") {
  if (!have_firecracker()) return;
  Rig rig;
  rig.boot_to_test("e2e_firecracker", "[quickstart]");
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("in the rig: the quickstart is applied, used, mended and destroyed", "[.][quickstart]") {
  Home home(rig_home());
  fs::copy(source_folder() / "examples/quickstart", home.fleet(), fs::copy_options::recursive);
  Process site = Process::spawn({.argv = {build_folder() / "lib/space/busybox", "httpd", "-f", "-p", "127.0.0.1:8719",
                                          "-h", home.fleet() / "site"}});
  const Undo end_site([&] { site.kill(); });

  const Finished applied = home.space({"apply", "--auto-approve"});
  INFO(applied.out << applied.err);
  REQUIRE(applied.exit_code == 0);

  // Nothing asked for Firecracker: it is chosen because it works.
  const auto vms = vms_of(home);
  REQUIRE(vms.size() == 4);
  for (const auto& [address, vm] : vms) {
    CAPTURE(vm);
    CHECK(read_file(proc_of(vm) / "comm") == "firecracker\n");
    CHECK(vm["state"] == (address.starts_with("pool.spare") ? "ready" : "running"));
  }

  const Finished used = home.exec(
      "sandbox.dev", "echo kept > /note; sync; cat /etc/motd; wget -qO- http://site.test/; wget -q http://other.test/");
  CHECK_THAT(used.out, contains("Hello from a microVM.") && contains("Hello from the local site."));
  CHECK_THAT(used.err, contains("bad address 'other.test'"));
  const Finished offline = home.exec("sandbox.offline", "hostname; wget -qO- http://site.test/");
  CHECK(offline.out == "offline\n");
  CHECK(offline.exit_code == 1);

  const auto member = std::ranges::find_if(vms, [](const auto& vm) { return vm.first.starts_with("pool.spare"); });
  kill_vm(member->second);
  wait_until("the pool has replaced its dead member", [&] {
    return std::ranges::count_if(vms_of(home), [&](const auto& vm) {
             return vm.second["state"] == "ready" && vm.second["pid"] != member->second["pid"];
           }) == 2;
  });

  kill_vm(vms.find("sandbox.dev")->second);
  const Finished drift = home.space({"drift"});
  CHECK(drift.exit_code == 2);
  CHECK_THAT(drift.out, contains("sandbox.dev") && !contains("sandbox.offline"));

  home.kill_agent();
  home.checked({"apply", "--auto-approve"});
  CHECK(home.exec("sandbox.dev", "cat /note").out == "kept\n");
  CHECK(home.space({"drift"}).exit_code == 0);
  const auto mended = vms_of(home);
  CHECK(mended.find("sandbox.offline")->second["pid"] == vms.find("sandbox.offline")->second["pid"]);

  home.checked({"destroy", "--auto-approve"});
  for (const auto& [address, vm] : mended) CHECK_FALSE(fs::exists(proc_of(vm) / "exe"));
}

}  // namespace
}  // namespace space::test
