#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "support/base/undo.hpp"
#include "tests/e2e/harness/s3_server.hpp"
#include "tests/e2e/suspension/fixtures.hpp"

namespace space::test {
namespace {

std::string in_s3(const TestS3& s3, const std::string& keys = {}, const std::string& rest = {}) {
  return with_dev("store: main, " + keys, fmt::format("stores: {{main: {}}}\n{}", s3.store(), rest));
}

void await_phase(const Home& home, const std::string& id, const std::string& phase) {
  for (const Deadline deadline(3min); phase_of(home, id) != phase;) {
    if (!deadline.pause(1ms)) FAIL("the phase never became " << phase);
  }
}

// Takes all of a file system's room, but for a few megabytes.
void fill(const fs::path& file) {
  // Deleted subvolumes would give theirs back later.
  run_checked({.argv = {"sh", "-ec", "btrfs filesystem sync .; btrfs subvolume sync .; btrfs filesystem sync ."},
               .cwd = file.parent_path()},
              5min);
  const Fd filler = Fd::open(file, O_WRONLY | O_CREAT);
  const auto room = static_cast<off_t>(fs::space(file).available);
  REQUIRE(fallocate(filler.get(), 0, 0, room - (32 << 20)) == 0);
}

TEST_CASE("slow: with the control plane away a sandbox stays whole on its node, and leaves once that is back") {
  const Home home;
  home.apply(with_dev(""));
  Work work(home);
  const Json before = home.sandbox(kDev);
  const std::string id = before["id"].as_string();
  const wire::SuspensionClient agent = suspension_client(home);
  {
    const Frozen server(home.server_pid());
    agent.suspend(id);
    const wire::ArchiveStatuses stale = agent.unrecorded();
    CHECK(state_of(home) == "suspending");
    CHECK(fs::exists(before["disk"].as_string()));
    CHECK(is_settled(home));

    work.check_goes_on();
    CHECK(home.sandbox(kDev)["pid"] == before["pid"]);
    agent.suspend(id);
    agent.acknowledge(stale);
    home.kill_agent();
    CHECK(state_of(home) == "suspending");
  }
  await_state(home, "suspended");
  CHECK(sandbox_subvolumes(home).empty());
  work.check_goes_on();
}

TEST_CASE("slow: after kill -9 at each stage of suspend and wake the sandbox is whole in exactly one place") {
  if (!TestS3::is_installed()) return;
  const TestS3 s3;
  Home home(TestS3::environment());
  home.apply(in_s3(s3));
  Work work(home);
  const std::string id = home.sandbox(kDev)["id"].as_string();
  const auto kill_during = [&](const std::string& command, const std::function<void()>& await_moment) {
    Process agent = Process::adopt(identify_process(home.agent_pid()).value()).value();
    Started run = home.start({command, kDev});
    await_moment();
    agent.kill();
    run.finish();
    s3.thaw();
    std::string state;
    wait_until("it has come to rest", [&] { return (state = state_of(home)) == "running" || state == "suspended"; });
    const size_t expected = state == "running" ? 1 : 0;
    wait_until("it is in one place", [&] { return sandbox_subvolumes(home).size() == expected; });
    CHECK(is_settled(home));
    return state;
  };
  const auto at_phase = [&](const std::string& phase) { return [&, phase] { await_phase(home, id, phase); }; };
  const auto has_subvolumes = [&](size_t count) {
    wait_until("the transfer has begun", [&] { return sandbox_subvolumes(home).size() == count; });
  };

  CHECK(kill_during("suspend", at_phase("leaving")) == "running");
  work.check_goes_on();
  s3.freeze();
  CHECK(kill_during("suspend", [&] {
          wait_until("the checkpoint is whole",
                     [&] { return !files_below(home.agent_data() / "store", "/snapshot.json").empty(); });
        }) == "running");
  work.check_goes_on();
  CHECK(kill_during("suspend", at_phase("away")) == "suspended");

  s3.freeze();
  CHECK(kill_during("wake", [&] { has_subvolumes(1); }) == "suspended");
  kill_during("wake", at_phase("arriving"));
  work.check_goes_on();
  home.checked({"suspend", kDev});
  kill_during("wake", [&] {
    await_phase(home, id, "arriving");
    const fs::path vm = home.agent_data() / "machines" / id / "vm.json";
    for (const Deadline deadline(3min); !fs::exists(vm) && deadline.pause(1ms);) {
    }
  });
  work.check_goes_on();

  // The next agent goes on with a goal.
  home.write_manifest(in_s3(s3, "state: suspended"));
  Started apply = home.start({"apply", "--auto-approve"});
  await_phase(home, id, "leaving");
  home.kill_agent();
  apply.finish();
  await_state(home, "suspended");
  home.apply(in_s3(s3));
  work.check_goes_on();
}

TEST_CASE("slow: a store that is stuck or gone holds up nothing, and loses nothing") {
  if (!TestS3::is_installed()) return;
  TestS3 s3;
  Environment environment = TestS3::environment();
  environment.emplace("SPACE_KEEP_DISKS", "0");
  Home home(environment);
  home.apply(in_s3(s3));
  Work work(home);
  const Json before = home.sandbox(kDev);

  s3.freeze();
  Started suspend = home.start({"suspend", kDev});
  await_state(home, "suspending");
  home.apply(in_s3(s3, "egress: web", "egress: {web: {allow: [site.test]}}\npools: {agents: {template: tiny}}"));
  CHECK(state_of(home) == "suspending");
  work.check_goes_on();
  CHECK_THAT(suspend.finish().err, contains("was used during its upload"));
  CHECK(home.sandbox(kDev)["pid"] == before["pid"]);

  s3.stop();
  home.write_manifest(in_s3(s3, "state: suspended"));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains(s3.url().substr(s3.url().rfind(':'))));
  CHECK(state_of(home) == "running");
  CHECK_THAT(home.space({"drift"}).out, contains("expected suspended, found running"));
  work.check_goes_on();
  s3.start();
  home.checked({"apply", "--auto-approve"});
  home.apply(in_s3(s3));
  home.checked({"suspend", kDev});

  s3.stop();
  CHECK(home.exec(kDev, "true").exit_code != 0);
  CHECK(state_of(home) == "suspended");
  s3.start();

  // A use does not take the place of a copy to another store.
  s3.freeze();
  home.write_manifest(with_dev("wake_on_use: false", fmt::format("stores: {{main: {}}}", s3.store())));
  Started copy = home.start({"apply", "--auto-approve"});
  wait_until("the copy has begun", [&] { return !sandbox_subvolumes(home).empty(); });
  CHECK_THAT(home.exec(kDev, "true").err, contains("wake_on_use"));
  s3.thaw();
  CHECK(copy.finish().exit_code == 0);
  home.apply(in_s3(s3));

  // The wake goes on without its caller.
  s3.freeze();
  Started wake = home.start({"wake", kDev});
  await_state(home, "waking");
  wake.process.kill();
  home.apply(in_s3(s3, "env: {ROLE: late}"));
  s3.thaw();
  await_state(home, "running");
  work.check_goes_on();

  s3.freeze();
  suspend = home.start({"suspend", kDev});
  await_state(home, "suspending");
  home.checked({"destroy", "--auto-approve"});
  CHECK(suspend.finish().exit_code == 1);
  CHECK(sandbox_subvolumes(home).empty());
  home.kill_agent();
  s3.thaw();
  home.checked({"ls"});
  wait_until("its archives are gone", [&] {
    return std::ranges::none_of(s3.objects(), [](const std::string& name) {
      return name.find("/archives/") != std::string::npos || name.find("/packs/") != std::string::npos;
    });
  });
}

TEST_CASE("slow: after an agent's restart idle sandboxes are paused two at a time") {
  if (!TestS3::is_installed()) return;
  const TestS3 s3;
  const Home home(TestS3::environment());
  home.apply(in_s3(s3, "count: 4"));
  const auto count_in = [&](const char* state) {
    const Json sandboxes = home.json({"ls"});
    return std::ranges::count(sandboxes.items(), Json(state), [](const Json& entry) { return entry["state"]; });
  };
  s3.freeze();
  home.apply(in_s3(s3, "count: 4, idle_suspend: 1s"));
  home.kill_agent();
  wait_until("two are on their way", [&] { return count_in("suspending") >= 2; });
  for (const Deadline several_limits(4s); several_limits.pause(500ms);) CHECK(count_in("suspending") <= 2);
  s3.thaw();
  wait_until("all have left", [&] { return count_in("suspended") == 4; });
}

TEST_CASE("slow: an upload to the node's own disk stops before the reserve, and leaves no garbage there") {
  const Home home(Environment{{"SPACE_STORE_SIZE", "1GiB"}});
  home.apply(with_dev(""));
  Work work(home);
  // The reserve is 128 MiB, of which an upload spares one and a half.
  const fs::path folder = home.agent_data() / "shelves";
  make_folders(folder);
  REQUIRE(mount("none", folder.c_str(), "tmpfs", 0, "size=194m") == 0);
  const Undo unmount([&] { umount2(folder.c_str(), MNT_DETACH); });

  CHECK_THAT(refusal_of(home, {"suspend", kDev}), contains("lies on the node's own disk"));
  work.check_goes_on();
  // The template's disk is small, and may have been uploaded whole.
  const fs::path objects = folder / "objects/test";
  CHECK(files_below(objects, "/archives/sandbox-").empty());
  wait_until("the packs of the upload that broke off are gone",
             [&] { return list_folder(objects / "packs").size() == list_folder(objects / "archives").size(); });
}

TEST_CASE("slow: a full node or store fails a suspend or a wake, and loses nothing") {
  const Home home(Environment{{"SPACE_STORE_SIZE", "1GiB"}});
  const fs::path folder = home.scratch() / "store";
  make_folders(folder);
  const auto give_store = [&](const char* size, int flags) {
    REQUIRE(mount("none", folder.c_str(), "tmpfs", flags, size) == 0);
  };
  give_store("size=2m", 0);
  const Undo unmount([&] { umount2(folder.c_str(), MNT_DETACH); });
  const std::string store = fmt::format("stores: {{main: {{folder: {}}}}}", folder.string());
  home.apply(with_dev("store: main", store));
  Work work(home);

  CHECK_THAT(refusal_of(home, {"suspend", kDev}), contains("No space left"));
  work.check_goes_on();

  // It is idle again a second after each failure, but the next try waits.
  auto await_failure = [&, seen = size_t{0}]() mutable {
    wait_until("an upload has failed",
               [&] { return home.agent_log().find("was not uploaded", seen) != std::string::npos; });
    seen = home.agent_log().size();
    return std::chrono::steady_clock::now();
  };
  await_failure();
  home.apply(with_dev("store: main, idle_suspend: 1s", store));
  const auto first = await_failure();
  CHECK(await_failure() - first > 5s);
  home.apply(with_dev("store: main", store));
  work.check_goes_on();
  give_store("size=512m", MS_REMOUNT);

  const fs::path filler = home.agent_data() / "store/filler";
  fill(filler);
  CHECK_THAT(refusal_of(home, {"suspend", kDev}), contains("reserve"));
  fs::remove(filler);
  wait_until("there is room", [&] { return home.space({"suspend", kDev}).exit_code == 0; });

  fill(filler);
  CHECK_THAT(refusal_of(home, {"wake", kDev}), contains("reserve"));
  CHECK(state_of(home) == "suspended");
  fs::remove(filler);
  wait_until("there is room", [&] { return home.space({"wake", kDev}).exit_code == 0; });
  work.check_goes_on();
  CHECK(is_settled(home));
}

}  // namespace
}  // namespace space::test
