#include "tests/e2e/node/host.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::set<pid_t> ready_members(const Home& home) {
  std::set<pid_t> pids;
  const Json listing = home.json({"ls", "--all"});
  for (const Json& entry : listing.items()) {
    if (entry["state"] == "ready") pids.insert(pid_of(entry));
  }
  return pids;
}

TEST_CASE("a pool is ready when apply ends, resizes in place and replaces a member that dies") {
  const Home home;
  const auto resize = [&](size_t warm) {
    home.apply(with_tiny(fmt::format("pools: {{agents: {{template: tiny, warm: {}, max: 9}}}}", warm)));
    std::set<pid_t> ready = ready_members(home);
    CHECK(ready.size() == warm);
    CHECK(vmms_of(home) == ready);
    return ready;
  };
  const auto two = resize(2);
  const auto three = resize(3);
  CHECK(std::ranges::includes(three, two));
  CHECK(home.json({"ls"}).items().empty());

  const pid_t victim = *three.begin();
  kill_process(victim);
  wait_until("the pool has refilled", [&] { return ready_members(home).size() == 3; });
  const auto refilled = ready_members(home);
  CHECK_FALSE(refilled.contains(victim));
  CHECK(home.space({"drift"}).exit_code == 0);

  CHECK(std::ranges::includes(refilled, resize(1)));
  resize(0);
}

TEST_CASE("a changed template replaces sandboxes, rolls through a pool, and takes the old build away") {
  const Home home;
  const auto apply = [&](int revision) {
    home.apply(fmt::format(R"(
      templates: {{tiny: {{from: {{builtin: busybox}}, memory: 192MiB, revision: {}}}}}
      sandboxes: {{dev: {{template: tiny}}}}
      pools: {{agents: {{template: tiny, warm: 2}}}})",
                           revision));
    return subvolumes_of(home);
  };
  const auto old_subvolumes = apply(1);
  const auto old_vmms = vmms_of(home);
  const auto new_subvolumes = apply(2);

  CHECK(new_subvolumes.size() == old_subvolumes.size());
  CHECK(std::ranges::find_first_of(new_subvolumes, old_subvolumes) == new_subvolumes.end());
  const auto new_vmms = vmms_of(home);
  CHECK(new_vmms.size() == 3);
  CHECK(std::ranges::find_first_of(new_vmms, old_vmms) == new_vmms.end());
  CHECK(home.space({"plan", "--detailed-exitcode"}).exit_code == 0);
}

}  // namespace
}  // namespace space::test
