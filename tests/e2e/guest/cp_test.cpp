#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("cp copies files and folders both ways, and says what it cannot") {
  Home home;
  apply_box(home);
  const fs::path source = home.scratch() / "project";
  const std::string data = noise(3'000'000);
  make_folders(source / "empty", 0750);
  write_file(source / "data \xff", data);
  write_file(source / "run", "#!/bin/sh\necho ran", 0700);
  fs::create_symlink("../elsewhere", source / "link");
  REQUIRE(home.exec(kBox, "rm /bin/tar").exit_code == 0);

  home.checked({"cp", source, "sandbox.box:/tmp"});
  CHECK(home.exec(kBox, "cd /tmp/project; ./run; stat -c %a run empty; readlink link").out ==
        "ran\n700\n750\n../elsewhere\n");
  home.exec(kBox, "cd /tmp/project; chmod 6755 run; mknod device c 1 3");
  const fs::path back = home.scratch() / "back";
  const Finished copied = home.space({"cp", "sandbox.box:/tmp/project", back});
  CHECK(copied.exit_code == 0);
  CHECK_THAT(copied.err, contains("left out /tmp/project/device"));
  CHECK(list_folder(back) == Names{"data \xff", "empty", "link", "run"});
  CHECK((read_file(back / "data \xff") == data));
  CHECK(fs::status(back / "run").permissions() == static_cast<fs::perms>(0755));
  CHECK(fs::read_symlink(back / "link") == "../elsewhere");

  home.checked({"cp", "--user", "user", source / "run", "sandbox.box:renamed"});
  CHECK(home.exec(kBox, "stat -c %U /home/user/renamed").out == "user\n");
  home.checked({"cp", source / "run", "sandbox.box:/etc/hosts"});
  CHECK(home.checked({"cp", "sandbox.box:/etc/hosts", "/proc/self/fd/1"}) == "#!/bin/sh\necho ran");

  const auto failure = [&](const std::string& from, const std::string& to) {
    const Finished finished = home.space({"cp", from, to});
    CHECK(finished.exit_code == 1);
    return finished.err;
  };
  CHECK_THAT(failure("sandbox.box:/missing", back / "run"), contains("in the sandbox: cannot read /missing: No such"));
  CHECK(fs::file_size(back / "run") > 0);
  CHECK_THAT(failure("missing", "sandbox.box:/tmp"), contains("cannot read missing: No such file"));
  CHECK_THAT(failure(source, "sandbox.box:/no/such/folder"), contains("cannot write /no/such/folder"));
  CHECK_THAT(failure("sandbox.box:/dev/zero", back), contains("neither a file nor a folder"));
  CHECK_THAT(failure("a", "b"), contains("neither side is in a sandbox"));

  home.exec(kBox, "mkdir /small; mount -t tmpfs -o size=1m small /small");
  CHECK_THAT(failure(source / "data \xff", "sandbox.box:/small"), contains("No space left on device"));
  CHECK(home.checked({"exec", kBox, "--", "ls", "-A", "/small"}).empty());
}

}  // namespace
}  // namespace space::test
