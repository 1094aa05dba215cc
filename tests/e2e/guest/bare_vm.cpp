#include "tests/e2e/guest/bare_vm.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>

#include "guest/protocol/machine.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

fs::path shipped(std::string_view name) { return build_folder() / "lib/space" / name; }

// A guest that measures its own clock hangs on a busy host.
std::string kernel_command_line() {
  const std::string processors = read_file("/proc/cpuinfo");
  const long khz = 1000 * std::stol(processors.substr(processors.find(':', processors.find("cpu MHz")) + 1));
  return fmt::format(
      "console=ttyS0 quiet panic=-1 tsc_early_khz={} lpj={} no_timer_check tsc=reliable cryptomgr.notests", khz,
      khz * 4);
}

}  // namespace

BareVm::BareVm(int memory_mib) : memory_mib_(memory_mib) { make_folders(root(), 0755); }

BareVm::~BareVm() {
  if (vmm_) vmm_->kill();
}

void BareVm::add_busybox() const {
  make_folders(root() / "bin", 0755);
  fs::copy_file(shipped("busybox"), root() / "bin/busybox");
  const std::string applets = run_checked({.argv = {shipped("busybox"), "--list"}}, kLimit);
  for (const std::string_view applet : split(trim(applets), '\n')) {
    if (applet != "busybox") fs::create_symlink("busybox", root() / "bin" / applet);
  }
}

void BareVm::make_disk() const {
  run_checked({.argv = {"mke2fs", "-q", "-t", "ext4", "-b", "4096", "-d", root(), disk(), "32M"}}, kLimit);
}

void BareVm::power_on() {
  if (vmm_) vmm_->kill();
  const Fd listener = listen_unix(folder_.path() / "port", SOCK_STREAM);
  const std::string options = fmt::format(
      "qemu-system-x86_64 -M microvm,rtc=on -accel tcg,tb-size=64 -cpu max -m {} -nodefaults -no-user-config "
      "-display none -no-reboot -serial file:console -drive id=disk,file=disk,format=raw,if=none "
      "-device virtio-blk-device,drive=disk -device virtio-net-device -device virtio-serial-device "
      "-chardev socket,id=port,fd=3,server=on,wait=off -device virtserialport,chardev=port,name={}",
      memory_mib_, guest::kPortName);
  Spawn spawn{.cwd = folder_.path(), .fds = {listener.get()}};
  for (const std::string_view word : split(options, ' ')) spawn.argv.emplace_back(word);
  spawn.argv.insert(spawn.argv.end(), {"-kernel", shipped("vmlinux"), "-initrd", shipped("initramfs.cpio"), "-append",
                                       kernel_command_line()});
  spawn.before_exec = [] { return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; };
  vmm_ = Process::spawn(spawn);
}

void BareVm::boot_busybox() {
  add_busybox();
  make_disk();
  power_on();
}

Fd BareVm::dial() const { return connect_unix(folder_.path() / "port", SOCK_STREAM); }

std::string BareVm::shell(const std::string& script) {
  std::string output;
  const int code = guest_.run({"sh", "-c", script}, {}, [&](std::string_view bytes) { output += bytes; }, kLimit);
  CAPTURE(script, output);
  REQUIRE(code == 0);
  return output;
}

std::string BareVm::output_of(const std::string& id) {
  std::string output;
  for (const guest::Piece& piece : ask(guest::Follow{.id = id}).pieces) output += piece.bytes;
  return output;
}

Finished finish(wire::GuestProcess& process) {
  const Deadline deadline(kLimit);
  Finished finished;
  while (true) {
    const guest::Output output = process.read(deadline);
    finished.out += output.out;
    finished.err += output.err;
    if (!output.exit) continue;
    finished.exit_code = output.exit->code;
    process.release(deadline);
    return finished;
  }
}

void await_output(wire::GuestProcess& process, std::string_view text) {
  const Deadline deadline(kLimit);
  for (std::string seen; seen.find(text) == std::string::npos;) {
    const guest::Output output = process.read(deadline);
    seen += output.out;
    CAPTURE(text, seen, output.err);
    REQUIRE((!output.exit || seen.find(text) != std::string::npos));
  }
}

}  // namespace space::test
