#include "agent/api/drivers.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/node/host.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("VMs outlive their agent, and the next one adopts them") {
  const Home home;
  home.apply(
      with_tiny("sandboxes: {dev: {template: tiny}, idle: {template: tiny, state: paused}}\n"
                "pools: {agents: {template: tiny, warm: 1}}"));
  output_of(home, "sandbox.dev", "echo memory > /dev/shm/note");
  const auto vmms = vmms_of(home);
  REQUIRE(vmms.size() == 3);

  home.kill_agent();
  CHECK(vmms_of(home) == vmms);
  // The earlier choice stands while its VMs run.
  const agent::Cgroups cgroups(cgroup_prefix_of(*vmms.begin()));
  CHECK(error_of([&] { agent::choose_driver("other", {}, cgroups, home.agent_data()); })
            .cause()
            .ends_with("VMs run on " +
                       Json::parse(read_file(home.agent_data() / "accelerator.json"))["accelerator"].as_string()));
  CHECK(output_of(home, "sandbox.dev", "cat /dev/shm/note") == "memory");
  CHECK(listed_pids(home) == vmms);
  CHECK(home.space({"drift"}).exit_code == 0);

  home.checked({"destroy", "--auto-approve"});
  CHECK(vmms_of(home).empty());
}

TEST_CASE("after the agent is killed at any stage of an apply, the next converges with nothing doubled or orphaned") {
  Home home;
  home.write_manifest(R"(
    templates: {tiny: {from: {builtin: busybox}, memory: 192MiB, run: [touch /built]}}
    egress: {web: {allow: [site.test]}}
    sandboxes: {dev: {template: tiny, count: 4, egress: web}}
    pools: {agents: {template: tiny, warm: 3}})");
  const auto kill_during = [&](const std::string& command, const std::function<bool()>& moment) {
    Started run = home.start({command, "--auto-approve"});
    wait_until("the moment has come", [&] { return moment() || !run.process.alive(); });
    home.kill_agent();
    run.finish();
  };
  kill_during("apply", [&] { return !vmms_of(home).empty(); });  // the build
  kill_during("apply", [&] { return vmms_of(home).size() >= 2; });
  kill_during("apply", [&] { return vmms_of(home).size() >= 6; });

  home.checked({"apply", "--auto-approve"});
  CHECK(home.space({"drift"}).exit_code == 0);
  CHECK(vmms_of(home).size() == 7);
  CHECK(vmms_of(home) == listed_pids(home));
  CHECK(subvolumes_of(home).size() == 7 + 3);  // with the build, and its snapshot's disk and memory
  CHECK(list_folder(home.agent_data() / "machines").size() == 7);
  CHECK(output_of(home, "sandbox.dev[3]", "ls /built") == "/built");

  kill_during("destroy", [&] { return vmms_of(home).size() < 7; });
  home.checked({"destroy", "--auto-approve"});
  CHECK(vmms_of(home).empty());
  CHECK(subvolumes_of(home).empty());
}

TEST_CASE("a deleted file gives its room back, and a disk with a file system error still boots") {
  const Home home;
  const auto apply = [&](const std::string& state) {
    home.apply(with_tiny(fmt::format("sandboxes: {{dev: {{template: tiny, state: {}}}}}", state)));
  };
  apply("running");
  const auto image_mib = [&] {
    const std::string usage = run_checked({.argv = {"du", "-m", home.sandbox("sandbox.dev")["disk"].as_string()}}, 60s);
    return parse_integer(split(usage, '\t').front()).value();
  };
  output_of(home, "sandbox.dev", "dd if=/dev/zero of=/big bs=1M count=48; echo kept > /note; sync");
  CHECK(image_mib() >= 48);
  output_of(home, "sandbox.dev", "rm /big; sync");
  wait_until("the image has shrunk", [&] { return image_mib() < 24; });

  output_of(home, "sandbox.dev", "echo test > /sys/fs/ext4/vda/trigger_fs_error");
  apply("stopped");
  apply("running");
  CHECK(output_of(home, "sandbox.dev", "cat /note") == "kept");
}

TEST_CASE("after a shutdown, a plan boots no pool, and an apply does") {
  const Home home;
  home.apply(with_tiny("pools: {agents: {template: tiny, warm: 1}}"));
  home.checked({"local", "down"});
  CHECK_THAT(home.checked({"plan", "--format", "json"}), contains("pool_short"));
  CHECK(vmms_of(home).empty());
  home.checked({"apply", "--auto-approve"});
  CHECK(vmms_of(home).size() == 1);
}

TEST_CASE("a guest that fills a small store is paused, the others lose nothing, and destroy works") {
  Home home(Environment{{"SPACE_STORE_SIZE", "1GiB"}});
  const std::string good = "good: {template: tiny}";
  home.apply(with_tiny("sandboxes: {hog: {template: tiny, disk: 2GiB}, " + good + "}"));
  const std::string sum = output_of(home, "sandbox.good", "head -c 2000000 /dev/urandom > /a; sync; md5sum < /a");
  const std::string fill = "dd if=/dev/zero of=/junk bs=1M count=1500; sync";
  Started filling = home.start({"exec", "sandbox.hog", "--", "sh", "-c", fill});
  wait_until("the hog is paused", [&] { return home.sandbox("sandbox.hog")["state"] == "paused"; }, 10min);

  CHECK_THAT(filling.finish().err, contains("store"));
  CHECK_THAT(home.space({"drift", "--format", "json"}).out, contains("store_full"));
  const fs::path store = home.agent_data() / "store";
  run_checked({.argv = {"btrfs", "filesystem", "sync", store}}, 5min);
  CHECK(fs::space(store).available > 32 << 20);
  output_of(home, "sandbox.good", "cp /a /b; sync; echo 3 > /proc/sys/vm/drop_caches");
  CHECK(output_of(home, "sandbox.good", "md5sum < /a; md5sum < /b") == fmt::format("{0}\n{0}", sum));

  home.write_manifest(with_tiny(
      "sandboxes: {hog: {template: tiny, disk: 2GiB, state: stopped}, more: {template: tiny}, " + good + "}"));
  const Finished refused = home.space({"apply", "--auto-approve"});
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("store"));
  CHECK(home.sandbox("sandbox.hog")["state"] == "paused");  // a stop would have lost what it has still to write

  home.checked({"destroy", "--auto-approve"});
  CHECK(subvolumes_of(home).empty());
  home.apply(with_tiny("sandboxes: {" + good + "}"));
}

}  // namespace
}  // namespace space::test
