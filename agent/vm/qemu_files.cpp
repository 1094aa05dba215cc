#include "agent/vm/qemu_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr Duration kAskLimit = 120s;
constexpr std::array kFirmware{"bios-microvm.bin", "qboot.rom", "pvh.bin", "linuxboot_dma.bin", "kvmvapic.bin"};
// Some distributions build the emulator as a module, in one of these folders beside bin.
constexpr std::array kModuleFolders{"lib/x86_64-linux-gnu/qemu", "lib64/qemu", "lib/qemu"};
constexpr const char* kEmulatorModule = "accel-tcg-x86_64.so";

// The loader prints lines such as "libz.so.1 => /lib/libz.so.1 (0x7f…)", and then ends the program.
std::vector<fs::path> libraries_of(const fs::path& program) {
  const std::string listing = run_checked(
      {.argv = {program, "--version"}, .env = {{"LD_TRACE_LOADED_OBJECTS", "1"}}, .inherit_env = false}, kAskLimit);
  std::vector<fs::path> libraries;
  for (const std::string_view line : split(listing, '\n')) {
    const size_t start = line.find('/');
    const size_t end = line.rfind(" (0x");
    if (start < end && end != std::string_view::npos) libraries.emplace_back(line.substr(start, end - start));
  }
  return libraries;
}

}  // namespace

fs::path qemu_program() {
  if (const auto found = find_program(kQemuProgram)) return fs::canonical(*found);
  throw Error("missing_program", fmt::format("cannot find the program {}", kQemuProgram),
              "run `space doctor` to see what this machine lacks");
}

// It prints "QEMU emulator version 7.2.19 (the distribution's own)".
std::string qemu_version(const fs::path& program) {
  const std::string banner = run_checked({.argv = {program, "--version"}, .inherit_env = false}, kAskLimit);
  const size_t start = std::min(banner.find_first_of("0123456789"), banner.size());
  return banner.substr(start, banner.find_first_not_of("0123456789.", start) - start);
}

std::vector<fs::path> qemu_files(const fs::path& program, Accelerator accelerator) {
  std::set<fs::path> files{program, "/dev/null", "/dev/urandom"};
  const auto add_if_present = [&](const fs::path& file) {
    if (fs::exists(file)) files.insert(file);
  };
  add_if_present("/etc/ld.so.cache");
  for (const fs::path& library : libraries_of(program)) files.insert(library);

  const std::string folders = run_checked({.argv = {program, "-L", "help"}, .inherit_env = false}, kAskLimit);
  for (const std::string_view folder : split(trim(folders), '\n')) {
    for (const char* name : kFirmware) add_if_present(fs::path(folder).lexically_normal() / name);
  }
  if (accelerator == Accelerator::kKvm) {
    files.insert("/dev/kvm");
  } else {
    const fs::path prefix = program.parent_path().parent_path();
    for (const char* folder : kModuleFolders) add_if_present(prefix / folder / kEmulatorModule);
  }
  return {files.begin(), files.end()};
}

}  // namespace space::agent
