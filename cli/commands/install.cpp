#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "agent/firecracker/setup/release.hpp"
#include "agent/firecracker/setup/settings.hpp"
#include "cli/command.hpp"
#include "cli/stack/driver_status.hpp"
#include "cli/terminal.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::cli {
namespace {

namespace firecracker = agent::firecracker;

constexpr Duration kSudoLimit = 10min;

struct InstallArguments {
  std::string from{firecracker::kPinnedUrl};
  std::string sha256{firecracker::kPinnedSha256};
  std::string prefix = "/usr/local";
};

// The prefix may not exist yet.
bool can_write_below(fs::path folder) {
  while (access(folder.c_str(), F_OK) < 0 && folder.has_relative_path()) folder = folder.parent_path();
  return access(folder.c_str(), W_OK) == 0;
}

std::optional<DriverStatus> ask_agent() {
  try {
    return ask_agent_for_driver(Home::find());
  } catch (const Error& error) {
    tell("warning: cannot ask the agent what this changes: " + error.cause());
    return std::nullopt;
  }
}

void tell_consequences(const std::string& version) {
  const auto status = ask_agent();
  if (!status || status->node.driver == "none") return;
  wire::SnapshotOrigin next = status->report.current;
  next.vmm = name_of(agent::Vmm::kFirecracker);
  next.version = version;
  if (status->node.driver == next.vmm) {
    tell("VMs that run or are paused keep the Firecracker that they started with, and lose nothing.");
  } else {
    tell("The agent stays on QEMU until `space local down`, which powers the VMs off and keeps their disks.");
  }
  if (const std::string names = outdated_snapshots(status->report, next); !names.empty()) {
    tell(fmt::format("Firecracker {} cannot restore these memory snapshots, which will be taken again: {}.", version,
                     names));
  }
}

// The download stays the user's own, with their proxy. Root reads it from its stdin, and checks it again.
void install_through_sudo(const std::string& archive, const std::string& sha256, const fs::path& prefix) {
  if (geteuid() == 0 || !find_program("sudo")) {
    throw Error("not_writable", fmt::format("cannot write in {}", prefix.string()), "choose another --prefix");
  }
  tell(fmt::format("Writing into {} through sudo.", prefix.string()));
  run_checked({.argv = {"sudo", "--", program_path(), "install", "firecracker", "--from", "/proc/self/fd/0", "--sha256",
                        sha256, "--prefix", prefix}},
              kSudoLimit, archive);
}

bool agent_would_use(const fs::path& link) {
  const auto found = find_program(agent::driver_settings().firecracker.value_or("firecracker").string());
  std::error_code missing;
  return found && fs::equivalent(*found, link, missing);
}

int install_firecracker(const InstallArguments& arguments) {
  const std::string sha256 = to_lower(trim(arguments.sha256));
  if (!crypto::is_digest("sha256:" + sha256)) {
    throw Error("usage", fmt::format("--sha256 is `{}`", printable(arguments.sha256)), "give 64 hex digits");
  }
  if (arguments.prefix.empty()) throw Error("usage", "--prefix is empty", "give a folder, such as /usr/local");
  const fs::path prefix = fs::absolute(arguments.prefix);
  const std::string archive = firecracker::fetch_archive(arguments.from);
  const firecracker::Release release = firecracker::open_release(archive, sha256);
  tell_consequences(release.version);

  umask(022);
  if (can_write_below(prefix / "bin") && can_write_below(prefix / "lib/firecracker")) {
    firecracker::install_release(release, prefix);
  } else {
    install_through_sudo(archive, sha256, prefix);
  }
  const fs::path link = firecracker::installed_link(prefix);
  print(fmt::format("Installed Firecracker {} and its jailer as {}.\n", release.version, link.string()));
  if (!agent_would_use(link))
    tell(fmt::format("warning: for space to use it, set SPACE_FIRECRACKER={}", link.string()));
  return 0;
}

}  // namespace

void add_install(Command& root) {
  const auto arguments = std::make_shared<InstallArguments>();
  root.subcommand("install", "Install a program that space uses")
      .subcommand("firecracker", "Install a release of Firecracker, after checking its checksum")
      .option("--from", arguments->from, "The URL or file of the release's archive")
      .option("--sha256", arguments->sha256, "The archive's SHA-256, for another release than the pinned one")
      .option("--prefix", arguments->prefix, "The folder whose bin and lib get the files")
      .action([arguments] { return install_firecracker(*arguments); });
}

}  // namespace space::cli
