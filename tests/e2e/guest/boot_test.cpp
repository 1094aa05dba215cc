#include <fmt/core.h>

#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

void write_text(BareVm& vm, const std::string& path, uint32_t mode, std::string_view text) {
  const auto read = [&](std::span<char> buffer) {
    const size_t count = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(count);
    return count;
  };
  vm.guest().write_file(path, mode, read, kLimit);
}

// The journal is empty too, which a check that changes nothing would not notice.
bool disk_is_clean(const BareVm& vm) {
  const std::string header = run_checked({.argv = {"dumpe2fs", "-h", vm.disk()}}, kLimit);
  return header.find("needs_recovery") == std::string::npos &&
         run({.argv = {"e2fsck", "-fn", vm.disk()}}, kLimit).exit_code == 0;
}

TEST_CASE("a guest boots on an empty file system, takes files and halts clean") {
  BareVm vm;
  vm.make_disk();
  vm.power_on();

  vm.guest().take_identity({"bare", std::string(32, 'a')}, kLimit);
  write_text(vm, "/made/up/file", 0640, "content");
  std::string complaint;
  CHECK(vm.guest().run({"sh"}, {}, [&](std::string_view bytes) { complaint += bytes; }, kLimit) == 127);
  CHECK(complaint == "space: sh: command not found in the sandbox\n");
  CHECK_THAT(error_of([&] { write_text(vm, "/made", 0644, "x"); }).cause(), contains("Is a directory"));
  vm.guest().halt(kLimit);
  vm.vmm().kill();

  CHECK(disk_is_clean(vm));
  CHECK(run_checked({.argv = {"debugfs", "-R", "cat /made/up/file", vm.disk()}}, kLimit) == "content");
}

TEST_CASE("a guest that cannot boot says why on its console, and powers off") {
  BareVm vm;
  write_file(vm.disk(), std::string(1 << 20, '\0'));
  vm.power_on();

  CHECK(vm.vmm().wait(kLimit) == 0);
  CHECK_THAT(vm.console(), contains("space: cannot mount the disk as ext4"));
  CHECK_THROWS_AS(vm.guest().ping(kLimit), Error);
}

TEST_CASE("a guest has its identity, network and mounts, also after a boot on a full disk") {
  BareVm vm;
  make_folders(vm.root() / "etc", 0755);
  fs::create_symlink("../run/resolver/stub.conf", vm.root() / "etc/resolv.conf");
  fs::create_symlink("/nowhere", vm.root() / "etc/machine-id");
  write_file(vm.root() / "etc/hosts", "192.0.2.1 from-image.test\n", 0644);
  vm.add_busybox();
  vm.make_disk();
  fs::resize_file(vm.disk(), 64 << 20);
  vm.power_on();
  const auto check_identity = [&](const std::string& name, char digit) {
    const std::string id(32, digit);
    vm.guest().take_identity({name, id}, kLimit);
    CHECK(vm.shell("hostname; cat /etc/hostname /etc/machine-id /etc/resolv.conf; grep 127.0.1.1 /etc/hosts") ==
          fmt::format("{0}\n{0}\n{1}\nnameserver 198.18.0.1\n127.0.1.1 {0} # set by space\n", name, id));
  };

  check_identity("a-long-first-name", 'a');
  CHECK_THAT(vm.shell("ip route"), contains("default via 198.18.0.1 dev eth0"));
  CHECK_THAT(vm.shell("ip address show eth0"), contains("198.18.0.2/30") && !contains("inet6"));
  CHECK_THAT(vm.shell("ping -c1 localhost"), contains("1 packets received"));
  CHECK(vm.shell("stat -fc %T /proc /sys /dev/pts /dev/shm /run; stat -c %a /tmp") ==
        "proc\nsysfs\ndevpts\ntmpfs\ntmpfs\n1777\n");

  vm.shell("date -s 2001-01-01");
  const time_t before = time(nullptr);
  vm.guest().set_clock(kLimit);
  CHECK(std::stol(vm.shell("date +%s")) >= before);

  vm.guest().grow_disk(kLimit);
  vm.guest().grow_disk(kLimit);
  CHECK(std::stol(vm.shell("stat -fc %b /")) > (48 << 20) / 4096);

  vm.shell("echo 192.0.2.2 added.test >>/etc/hosts; sleep 1000 >/held-open &");
  vm.guest().halt(kLimit);
  CHECK(disk_is_clean(vm));
  vm.power_on();
  CHECK_THAT(vm.shell("fallocate -l 1G /full; cat /dev/zero >>/full; cat /dev/zero >/run/full; true"),
             contains("No space left"));
  check_identity("second", 'b');
  vm.guest().sync(kLimit);
  vm.power_on();
  check_identity("third", 'c');
  CHECK(vm.shell("grep test /etc/hosts") == "192.0.2.1 from-image.test\n192.0.2.2 added.test\n");
}

}  // namespace
}  // namespace space::test
