#include "agent/template/busybox.hpp"

#include <fmt/core.h>

#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kAccounts = R"(root:x:0:0:root:/root:/bin/sh
user:x:1000:1000:user:/home/user:/bin/sh
nobody:x:65534:65534:nobody:/:/bin/false
)";
constexpr std::string_view kGroups = R"(root:x:0:
tty:x:5:
user:x:1000:
nogroup:x:65534:
)";
constexpr std::string_view kLockedPasswords = R"(root:*:::::::
user:*:::::::
nobody:*:::::::
)";

}  // namespace

void add_busybox(RootFolder& root, const fs::path& program) {
  root.add_text("/usr/bin/busybox", read_file(program), 0755);
  const std::string applets = run_checked({.argv = {program, "--list"}}, 60s);
  for (const std::string_view applet : split(trim(applets), '\n')) {
    if (applet != "busybox") root.add_symlink(fmt::format("/usr/bin/{}", applet), "busybox");
  }
  for (const char* alias : {"/bin", "/sbin"}) root.add_symlink(alias, "usr/bin");
  root.add_symlink("/usr/sbin", "bin");

  for (const char* folder : {"/mnt", "/opt", "/srv", "/usr/local/bin", "/var/log"}) root.add_folder(folder);
  root.add_folder("/root", {.mode = 0700});
  root.add_folder("/home/user", {.owner = 1000, .group = 1000});
  root.add_folder("/var/tmp", {.mode = 01777});
  root.add_symlink("/var/run", "../run");
  root.add_text("/etc/passwd", kAccounts);
  root.add_text("/etc/group", kGroups);
  root.add_text("/etc/shadow", kLockedPasswords, 0600);
}

}  // namespace space::agent
