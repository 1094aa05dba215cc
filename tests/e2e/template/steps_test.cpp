#include <fmt/core.h>

#include "support/base/text.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

struct Usage {
  int64_t total = 0;
  int64_t own = 0;
};

Usage usage_of(const fs::path& file) {
  sync_path(file);
  const std::string report = run_checked({.argv = {"btrfs", "filesystem", "du", "--raw", "-s", file}}, 120s);
  std::vector<std::string_view> columns = split(last_lines(report, 1), ' ');
  std::erase(columns, "");
  return {.total = parse_integer(columns.at(0)).value(), .own = parse_integer(columns.at(1)).value()};
}

TEST_CASE("files and run steps go into the VM, with the template's user, folder and variables") {
  const Home home;
  const fs::path marker = home.scratch() / "marker";
  const std::string binary = random_bytes(300'000);
  write_file(home.fleet() / "data.bin", binary);

  const Finished applied = home.apply(fmt::format(R"yaml(
    templates:
      base:
        from: {{builtin: busybox}}
        memory: 256MiB
        user: user
        workdir: /work/here
        env: {{GREETING: "it's $HOME"}}
        files:
          /etc/motd: {{content: "hello\n"}}
          /opt/deep/data.bin: {{source: ./data.bin}}
        run:
          - echo "$(id -un) $PWD $GREETING $(cat /etc/motd)" > seen
          - mkdir -p {0} && echo inside > {1} || true
          - cat /proc/sys/kernel/random/boot_id > boot
    sandboxes: {{box: {{template: base}}}})yaml",
                                                  home.scratch().string(), marker.string()));

  CHECK_THAT(applied.err, contains("run step 3 of 3"));
  CHECK(home.exec("sandbox.box", "cat seen").out == "user /work/here it's $HOME hello\n");
  CHECK((home.exec("sandbox.box", "cat /opt/deep/data.bin").out == binary));
  const std::string boot = home.exec("sandbox.box", "cat boot").out;
  CHECK(boot.size() == 37);
  CHECK(boot != read_file("/proc/sys/kernel/random/boot_id"));
  CHECK_FALSE(fs::exists(marker));
}

TEST_CASE("a step that fails shows its exit code and the end of its output, and leaves nothing") {
  const Home home;
  home.write_manifest(R"(
    templates:
      base:
        from: {builtin: busybox}
        memory: 256MiB
        run:
          - "true"
          - seq -w 1000 | sed s/^/line-/; printf '\033[2Jthe %s\n' reason >&2; exit 7
          - echo never
    sandboxes: {box: {template: base}})");

  const Finished failed = home.space({"apply", "--auto-approve"});

  CHECK(failed.exit_code == 1);
  for (const char* part : {"template.base", "run step 2 of 3", "exit code 7", "line-1000", "the reason"}) {
    CHECK_THAT(failed.err, contains(part));
  }
  CHECK_THAT(failed.err, !contains("line-0001") && !contains("\033[2J") && !contains("run step 3"));
  CHECK(list_folder(home.agent_data() / "store").empty());
}

TEST_CASE("a build's egress serves its steps and is not inherited") {
  const http::Server site(
      {}, {{"GET", "/package", [](http::Exchange& exchange) { exchange.reply(200, "text/plain", "contents"); }}});
  const Home home;

  home.apply(fmt::format(R"(
    egress:
      index:
        allow: [{{host: packages.test, upstream: "127.0.0.1:{}"}}]
    templates:
      base:
        from: {{builtin: busybox}}
        memory: 256MiB
        egress: index
        run: ["wget -q -O /package http://packages.test/package"]
    sandboxes: {{box: {{template: base}}}})",
                         site.port()));

  CHECK(home.exec("sandbox.box", "cat /package").out == "contents");
  const Finished refused = home.exec("sandbox.box", "timeout 5 wget -q -O - http://packages.test/package");
  CHECK(refused.exit_code != 0);
  CHECK(refused.out.empty());
}

TEST_CASE("clones share their template's blocks, grow, and are never mounted on the host") {
  const Home home;
  write_file(home.fleet() / "data.bin", random_bytes(24 << 20));
  home.apply(R"(
    templates:
      base: {from: {builtin: busybox}, memory: 256MiB, disk: 256MiB, files: {/data: {source: ./data.bin}}}
    sandboxes:
      same: {template: base}
      larger: {template: base, disk: 4GiB})");
  const auto disk_of = [&](const char* address) {
    return home.agent_data() / "store" / home.sandbox(address)["id"].as_string() / "disk.img";
  };

  CHECK(home.exec("sandbox.same", "sync").exit_code == 0);
  const Usage usage = usage_of(disk_of("sandbox.same"));
  CHECK(usage.total > 24 << 20);
  CHECK(usage.own < usage.total / 100);

  const Finished size = home.exec("sandbox.larger", "echo mine > /data; sync; df -m / | awk 'END {print $2}'");
  CHECK(parse_integer(trim(size.out)).value_or(0) > 3800);
  CHECK(usage_of(disk_of("sandbox.larger")).own < 4 << 20);
  CHECK(home.exec("sandbox.same", "wc -c < /data").out == "25165824\n");

  const std::string attached = run_checked({.argv = {"losetup", "--list", "--output", "BACK-FILE"}}, 60s);
  CHECK_THAT(attached, !contains((home.agent_data() / "store/").string()));
}

}  // namespace
}  // namespace space::test
