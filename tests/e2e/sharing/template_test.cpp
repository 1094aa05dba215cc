#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "support/base/fd.hpp"
#include "support/base/text.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/harness/operator_file.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/e2e/sharing/fixtures.hpp"

namespace space::test {
namespace {

// Each build has another.
constexpr const char* kStamped = R"(
templates:
  tiny: {from: {builtin: busybox}, memory: 256MiB, run: [cat /proc/sys/kernel/random/uuid >/stamp]}
sandboxes:
)";

size_t count_with(const std::vector<std::string>& texts, std::string_view part) {
  return std::ranges::count_if(texts, [&](const std::string& text) { return text.find(part) != std::string::npos; });
}

size_t requests_for(const World& world, std::string_view path) {
  const std::string log = world.site_log();
  const std::vector<std::string_view> lines = split(log, '\n');
  return count_with({lines.begin(), lines.end()}, path);
}

// Whether the archive needs a pack that the other needs too.
bool shares_with(const fs::path& archive, const fs::path& other) {
  const std::string text = read_file(archive);
  const Json header = Json::parse(text.substr(0, text.find('\n')));
  return std::ranges::any_of(header["packs"].members(),
                             [&](const auto& pack) { return read_file(other).find(pack.first) != std::string::npos; });
}

// While it lives, the agent's open() of that file fails.
Fd make_busy(const fs::path& file) {
  std::signal(SIGIO, SIG_IGN);
  Fd held = Fd::open(file, O_RDONLY);
  check_errno(fcntl(held.get(), F_SETLEASE, F_WRLCK), "take a lease");
  return held;
}

TEST_CASE("slow: a template's run steps run once for two nodes, and its build leaves the store with it") {
  if (!TestS3::is_installed()) return;
  const World world;
  Cluster cluster({.nodes = {labelled("n1"), labelled("n2")}, .vms = true, .store = true});
  const Home& home = cluster.home();
  home.write("note", "text of the template");
  const std::string keys = "template: child, idle_suspend: never";
  home.apply(R"(
egress: {web: {allow: [good.test]}}
templates:
  base:
    from: {builtin: busybox}
    memory: 256MiB
    egress: web
    env: {FROM_BASE: inherited}
    files: {/note: {source: note}}
    run: ["wget -q -O /page http://good.test/of-base", "head -c 8388608 /dev/urandom >/bulk"]
    services: {marker: {command: "touch /dev/shm/up; sleep 999999", ready: {command: test -e /dev/shm/up}}}
  child:
    from: {template: base}
    egress: web
    run: ["wget -q -O /page http://good.test/of-child", cat /proc/sys/kernel/random/uuid >/stamp]
sandboxes:
)" + sandbox_on("n1", keys) +
             sandbox_on("n2", keys));
  CHECK(cluster.node_of("sandbox.n2") == "n2");
  CHECK(requests_for(world, "/of-base") == 1);
  CHECK(requests_for(world, "/of-child") == 1);
  const auto uploads_on = [&](const char* node) { return files_below(cluster.node_data(node) / "blobs", "").size(); };
  CHECK(uploads_on("n1") + uploads_on("n2") == 1);
  const std::string look = "cat /stamp /note; md5sum /bulk; ls /dev/shm; echo $FROM_BASE";
  CHECK_THAT(printed_in(home, "n1", look), contains("text of the template") && contains("up\ninherited\n"));
  CHECK(printed_in(home, "n2", look) == printed_in(home, "n1", look));
  CHECK(home.json({"plan"})["has_changes"] == Json(false));
  CHECK(count_with(cluster.s3().objects(), "/test/archives/build.") == 2);
  CHECK_FALSE(cluster.s3().holds("text of the template"));

  // It names no store and no key.
  home.checked({"suspend", "sandbox.n2"});
  CHECK(count_with(cluster.s3().objects(), "/test/archives/sandbox-") == 1);
  CHECK(printed_in(home, "n2", look) == printed_in(home, "n1", look));
  CHECK_THAT(home.checked({"key", "ls"}), contains("operator.store") && contains("operator.key"));

  home.checked({"destroy", "--auto-approve"});
  wait_until("the store to be empty but for its data key", [&] {
    const std::vector<std::string> objects = cluster.s3().objects();
    return count_with(objects, "/keys/") == objects.size();
  });
}

TEST_CASE("slow: an installation goes on after a kill, and a store that is down or damaged gives no wrong template") {
  const TemporaryFolder disk;
  const fs::path store = disk.path() / "store";
  Cluster cluster({.nodes = {labelled("n1"), labelled("n2"), labelled("n3")},
                   .vms = true,
                   .operator_file = fmt::format("store: {{folder: {}}}\n", store.string())});
  const Home& home = cluster.home();
  std::string manifest = kStamped + sandbox_on("n1", "template: tiny");
  home.apply(manifest);
  const std::string stamp = printed_in(home, "n1", "cat /stamp");
  REQUIRE(stamp.size() == 37);
  const std::vector<fs::path> packs = files_below(store, "/packs/");
  REQUIRE_FALSE(packs.empty());

  manifest += sandbox_on("n2", "template: tiny");
  home.write_manifest(manifest);
  {
    const Fd busy = make_busy(packs.front());
    const Finished failed = home.space({"apply", "--auto-approve"});
    CHECK(failed.exit_code == 1);
    CHECK_THAT(failed.err, contains("installing its build from the installation's store: the store's folder"));
    cluster.kill_agent("n2");
  }
  cluster.start_agent("n2");
  CHECK_THAT(home.apply(manifest).err, contains("going on with the download"));
  CHECK(printed_in(home, "n2", "cat /stamp") == stamp);

  for (const fs::path& pack : packs) write_file(pack, std::string(fs::file_size(pack), 'x'));
  manifest += sandbox_on("n3", "template: tiny");
  home.apply(manifest);
  const std::string second_stamp = printed_in(home, "n3", "cat /stamp");
  CHECK(second_stamp.size() == 37);
  CHECK(second_stamp != stamp);
  CHECK_THAT(cluster.node_log("n3"), contains("is published"));

  fs::rename(store, disk.path() / "away");
  manifest = "templates: {other: {from: {builtin: busybox}, memory: 256MiB}}\nsandboxes:\n" +
             sandbox_on("n1", "template: other");
  CHECK_THAT(home.apply(manifest).err, contains("its build is not in the installation's store yet"));
  CHECK(printed_in(home, "n1", "echo up") == "up\n");
  const std::vector<fs::path> before = files_below(disk.path() / "away", "/archives/build.");
  REQUIRE(before.size() == 1);
  fs::rename(disk.path() / "away", store);
  wait_until("the new build to take the place of the deleted one", [&] {
    const std::vector<fs::path> builds = files_below(store, "/archives/build.");
    return builds.size() == 1 && builds[0].filename() != before[0].filename();
  });
}

TEST_CASE("slow: what a node has from before the installation's store goes there, and shares the build's chunks") {
  const Home home;
  home.apply(R"(
    templates:
      base: {from: {builtin: busybox}, memory: 256MiB}
    sandboxes: {dev: {template: base}})");
  printed_in(home, "dev", "echo kept >/dev/shm/mark");
  home.checked({"suspend", "sandbox.dev"});
  const fs::path own = home.agent_data() / "shelves/objects";
  CHECK(files_below(own, "/archives/sandbox-").size() == 1);

  const fs::path store = home.scratch() / "store";
  write_operator_file(home, fmt::format("store: {{folder: {}}}", store.string()));
  home.checked({"operator", "apply"});
  wait_until("the build to be published", [&] { return files_below(store, "/archives/build.").size() == 1; });
  CHECK(home.json({"plan"})["has_changes"] == Json(false));
  home.checked({"suspend", "sandbox.dev"});
  const std::vector<fs::path> moved = files_below(store, "/archives/sandbox-");
  REQUIRE(moved.size() == 1);
  wait_until("the node's own folder to give it up", [&] { return files_below(own, "/archives/sandbox-").empty(); });
  CHECK(shares_with(moved[0], files_below(store, "/archives/build.").at(0)));
  CHECK(printed_in(home, "dev", "cat /dev/shm/mark") == "kept\n");

  home.apply(R"(
    templates:
      base: {from: {builtin: busybox}, memory: 256MiB}
      child: {from: {template: base}, env: {ROLE: child}})");
  const std::vector<fs::path> builds = files_below(store, "/archives/build.");
  REQUIRE(builds.size() == 2);
  CHECK(shares_with(builds[0], builds[1]));
}

}  // namespace
}  // namespace space::test
