#include <fmt/core.h>

#include "agent/wire/guest_files.hpp"
#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using guest::FileEvent;
using guest::FileInfo;
using guest::FileRequest;
using wire::FileTask;

// The operations, as one user.
struct Files {
  FileInfo write(const std::string& path, std::string_view content, FileRequest request = {}) const {
    request.action = FileRequest::kWrite;
    request.path = path;
    FileTask task(access, request, kLimit);
    task.write(content, kLimit);
    return task.finish(kLimit);
  }
  std::string read(const std::string& path, FileRequest request = {}) const {
    request.action = FileRequest::kRead;
    request.path = path;
    FileTask task(access, request, kLimit);
    task.info(kLimit);
    std::string content;
    for (std::string bytes; !(bytes = task.read(kLimit)).empty();) content += bytes;
    return content;
  }
  FileInfo act(uint8_t action, const std::string& path, FileRequest request = {}) const {
    request.action = action;
    request.path = path;
    return wire::file_info(access, request, kLimit);
  }
  void remove(const std::string& path, bool recursive) const { wire::remove_file(access, path, recursive, kLimit); }

  wire::FileAccess access;
};

void boot_with_user(BareVm& vm) {
  make_folders(vm.root() / "etc", 0755);
  write_file(vm.root() / "etc/passwd", "root:x:0:0::/:/bin/sh\nann:x:1000:100::/home/ann:/bin/sh\n", 0644);
  write_file(vm.root() / "etc/group", "root:x:0:\nstaff:x:100:\n", 0644);
  vm.boot_busybox();
  vm.shell("mkdir -p /home/ann; chown ann /home/ann");
}

void check_reads_and_writes(BareVm& vm, const Files& root, const Files& ann) {
  const std::string content = noise(3'000'000);
  const FileInfo written = ann.write("./new/deep/\xff\n.bin", content);
  CHECK(written.path == "/home/ann/new/deep/\xff\n.bin");
  CHECK(fmt::format("{} {:o} {}:{}", written.size, written.mode, written.owner, written.group) ==
        "3000000 644 ann:staff");
  CHECK((ann.read(written.path) == content));
  CHECK(ann.read(written.path, {.offset = 70'000, .length = 9}) == content.substr(70'000, 9));
  CHECK(ann.read(written.path, {.length = 5, .from_end = true}) == content.substr(content.size() - 5));
  CHECK(ann.read(written.path, {.offset = 4'000'000}).empty());
  root.write("/proc/sys/vm/swappiness", "7");
  CHECK(root.read("/proc/sys/vm/swappiness") == "7\n");

  ann.write("script", "old", {.mode = 0750});
  vm.shell("ln -s /home/ann/script /link");
  {
    FileTask cut_off(root.access, {.action = FileRequest::kWrite, .path = "/link"}, kLimit);
    cut_off.write(content, kLimit);
    CHECK(vm.guest().activity(kLimit).transfers == 1);
  }
  CHECK(vm.shell("cd /home/ann; ls -A; cat script") == "new\nscript\nold");
  root.write("/link", "new");
  CHECK(vm.shell("cd /home/ann; stat -c '%U %a' script; cat script") == "ann 750\nnew");
  CHECK(root.act(FileRequest::kStat, "/link").target == "/home/ann/script");
  CHECK(root.act(FileRequest::kStat, "/link", {.follow = true}).type == FileInfo::kFile);

  root.write("/etc/hosts", "10.0.0.1 mounted\n");
  CHECK(vm.shell("cat /etc/hosts") == "10.0.0.1 mounted\n");
}

void check_folders(BareVm& vm, const Files& root) {
  CHECK(root.act(FileRequest::kMakeFolder, "/a/b/", {.mode = 0700}).mode == 0700);
  vm.shell("cd /a; touch $(seq 100 399)");
  std::string names;
  wire::FolderPage page{.entries = {{}}, .more = true};
  for (int pages = 0; page.more; ++pages) {
    REQUIRE(pages < 3);
    page = wire::list_files(root.access, "/a", page.entries.back().name, 128, kLimit);
    for (const FileInfo& entry : page.entries) names += entry.name + "\n";
  }
  CHECK(names == vm.shell("ls /a"));
  CHECK(page.entries.back().type == FileInfo::kFolder);

  CHECK(root.act(FileRequest::kMove, "/a/100", {.target = "/c/d"}).path == "/c/d");
  root.act(FileRequest::kMove, "/c", {.target = "/dev/shm/c"});
  vm.shell("ln -s /dev/shm/c /a/out");
  root.remove("/a", true);
  CHECK(vm.shell("ls -d /a /c /dev/shm/c/* 2>&-; true") == "/dev/shm/c/d\n");
}

void check_failures(BareVm& vm, const Files& root, const Files& ann) {
  vm.shell("mkfifo /pipe; echo s >/secret; chmod 600 /secret; ln -s loop /loop");
  const auto code_of = [](const std::function<void()>& action) { return error_of(action).code(); };
  CHECK(error_of([&] { ann.read("nothing"); }).cause() == "cannot read /home/ann/nothing: No such file or directory");
  CHECK(code_of([&] { ann.remove("nothing", true); }) == "no_such_file");
  CHECK(code_of([&] { ann.read("/secret"); }) == "permission_denied");
  CHECK(code_of([&] { ann.write("/etc/new", noise(1'000'000)); }) == "permission_denied");
  CHECK(code_of([&] { root.read("/etc"); }) == "is_a_folder");
  CHECK(code_of([&] { root.write("/etc", ""); }) == "is_a_folder");
  CHECK(code_of([&] { root.read("/pipe"); }) == "not_a_file");
  CHECK(code_of([&] { root.write("/secret/below", ""); }) == "not_a_folder");
  CHECK(code_of([&] { wire::list_files(root.access, "/secret", "", 1, kLimit); }) == "not_a_folder");
  CHECK(code_of([&] { root.write("/secret", "", {.replace = false}); }) == "already_exists");
  CHECK(code_of([&] { root.act(FileRequest::kMakeFolder, "/etc"); }) == "already_exists");
  CHECK(code_of([&] { root.act(FileRequest::kMove, "/pipe", {.target = "/secret", .replace = false}); }) ==
        "already_exists");
  CHECK(code_of([&] { root.remove("/etc", false); }) == "not_empty");
  for (const char* path : {"/", "/etc/..", "//./", ""}) CHECK(code_of([&] { root.remove(path, true); }) == "bad_path");
  CHECK(code_of([&] { root.write("/loop", ""); }) == "bad_path");
  CHECK(code_of([&] { root.read(std::string("/secret\0x", 9)); }) == "bad_path");
  CHECK(code_of([&] { Files{{vm.caller(), "nobody-here"}}.read("/secret"); }) == "no_such_user");

  root.write("/run/small", "whole");
  CHECK(code_of([&] { root.write("/run/small", std::string(8 << 20, 'x')); }) == "no_space");
  CHECK(root.read("/run/small") == "whole");
}

TEST_CASE("files are read, written, listed, moved and removed as a user, and failures have codes") {
  BareVm vm;
  boot_with_user(vm);
  const Files root{{vm.caller()}};
  const Files ann{{vm.caller(), "ann"}};

  check_reads_and_writes(vm, root, ann);
  check_folders(vm, root);
  check_failures(vm, root, ann);
}

// The events up to the one that reads `last`, each as its type and its path.
std::string events_until(FileTask& watch, const std::string& last) {
  std::string seen;
  for (const Deadline deadline(kLimit); seen.find(last + "\n") == std::string::npos;) {
    const auto events = watch.events(deadline);
    CAPTURE(seen);
    REQUIRE(events);
    for (const FileEvent& event : *events) {
      seen += fmt::format("{} {}{}\n", static_cast<char>(event.type), event.path, event.folder ? "/" : "");
    }
  }
  return seen;
}

TEST_CASE("a watch reports changes at any depth, says when it lost some, and ends with its folder") {
  BareVm vm;
  vm.boot_busybox();
  const Files root{{vm.caller()}};
  vm.shell("mkdir -p /w/old");
  FileTask deep(root.access, {.action = FileRequest::kWatch, .path = "/w", .recursive = true}, kLimit);
  FileTask flat(root.access, {.action = FileRequest::kWatch, .path = "/w"}, kLimit);
  CHECK(events_until(deep, ". ") == ". \n");
  CHECK(events_until(flat, ". ") == ". \n");

  root.write("/w/old/f", "1");
  root.write("/w/old/f", "2");
  vm.shell("cd /w; chmod 600 old/f; mkdir -p /else/in; mv /else new");
  CHECK(events_until(deep, "c new/in/") == "c old/f\nw old/f\nw old/f\na old/f\nc new/\nc new/in/\n");
  vm.shell("cd /w; mv old/f new/in/g; rm new/in/g; mv new /gone; touch /gone/in/unseen; rmdir old");
  CHECK(events_until(deep, "x old/") == "m old/f\nc new/in/g\nx new/in/g\nm new/\nx old/\n");
  CHECK(events_until(flat, "x old/") == "c new/\nm new/\nx old/\n");

  vm.shell("echo 8 >/proc/sys/fs/inotify/max_queued_events; mkdir /busy");
  FileTask flooded(root.access, {.action = FileRequest::kWatch, .path = "/busy"}, kLimit);
  events_until(flooded, ". ");
  const std::string watchers = "$(cat /sys/fs/cgroup/tasks/*/cgroup.procs)";
  vm.shell(fmt::format("kill -STOP {0}; cd /busy; touch $(seq 50); kill -CONT {0}", watchers));
  events_until(flooded, "! ");

  vm.shell("rmdir /w");
  CHECK(events_until(flat, "x /") == "x /\n");
  wait_until("the watch to end", [&] { return !flat.events(kLimit); });
  FileTask of_nothing(root.access, {.action = FileRequest::kWatch, .path = "/w"}, kLimit);
  CHECK(error_of([&] { events_until(of_nothing, ". "); }).code() == "no_such_file");
}

}  // namespace
}  // namespace space::test
