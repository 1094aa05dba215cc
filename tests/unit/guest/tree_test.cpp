#include "guest/protocol/tree.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/guest/tree_stream.hpp"

namespace space::guest {
namespace {

using Names = std::vector<std::string>;
using test::error_of;

void unpack(std::string_view bytes, const fs::path& target, const std::string& name = "copy") {
  unpack_tree(
      [&](std::span<char> buffer) {
        const size_t count = bytes.copy(buffer.data(), buffer.size());
        bytes.remove_prefix(count);
        return count;
      },
      target, name);
}

unsigned mode_of(const fs::path& path) { return static_cast<unsigned>(fs::symlink_status(path).permissions()); }

// A target that does not exist yet, beside a folder that must stay as it is.
struct Scene {
  Scene() {
    make_folders(outside);
    write_file(outside / "secret", "untouched");
  }
  void check_outside() const {
    CHECK(list_folder(outside) == Names{"secret"});
    CHECK(read_file(outside / "secret") == "untouched");
    CHECK(mode_of(outside) == 0700);
    for (const std::string& name : list_folder(root.path())) CHECK((name == "outside" || name == "target"));
  }

  TemporaryFolder root;
  fs::path outside = root.path() / "outside";
  fs::path target = root.path() / "target";
};

TEST_CASE("a folder is copied with its modes and links, and without its pipes") {
  const TemporaryFolder root;
  const fs::path source = root.path() / "source";
  make_folders(source / "empty", 0750);
  const std::string large((3 * kMaxTreeRecord) + 1, 'x');
  write_file(source / "large \xff\n", large, 0700);
  write_file(source / "nothing", "", 0400);
  fs::create_symlink("/no/such/place", source / "link");
  REQUIRE(mkfifo((source / "pipe").c_str(), 0600) == 0);
  std::string bytes;
  Names warnings;

  pack_tree(
      source, [&](std::string_view more) { bytes += more; },
      [&](const std::string& warning) { warnings.push_back(warning); });
  unpack(bytes, root.path());

  const fs::path copy = root.path() / "copy";
  CHECK(list_folder(copy) == Names{"empty", "large \xff\n", "link", "nothing"});
  CHECK((read_file(copy / "large \xff\n") == large));
  CHECK(mode_of(copy / "large \xff\n") == 0700);
  CHECK(mode_of(copy / "nothing") == 0400);
  CHECK(mode_of(copy / "empty") == mode_of(source / "empty"));
  CHECK(fs::read_symlink(copy / "link") == "/no/such/place");
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], test::contains("source/pipe"));
}

TEST_CASE("a copy is named after the last part of its source") {
  CHECK(copy_name("/a/b") == "b");
  CHECK(copy_name("b//") == "b");
  for (const char* content : {"a/.", "a/..", "/", "."}) CHECK(copy_name(content) == ".");
}

TEST_CASE("a name that is not one plain name is refused") {
  const Scene scene;
  for (const std::string& name : Names{"..", ".", "", "../outside/secret", scene.outside / "secret", "a/b",
                                       std::string("..\0x", 4), std::string(256, 'x')}) {
    CAPTURE(name);
    for (const std::string& entry : {file(name), folder(name, file("x")), link(name, "x")}) {
      CHECK(error_of([&] { unpack(folder("", entry), scene.target); }).code() == "bad_tree");
    }
  }
  scene.check_outside();
}

TEST_CASE("the stream cannot name the copy itself, or make it a link") {
  const Scene scene;
  CHECK(error_of([&] { unpack(link("", scene.outside), scene.target); }).code() == "bad_tree");
  make_folders(scene.target);
  unpack(file("../outside/secret"), scene.target);
  CHECK(list_folder(scene.target) == Names{"copy"});
  scene.check_outside();
}

TEST_CASE("nothing is written through a link, from this copy or from before") {
  const Scene scene;
  unpack(folder("", link("file", scene.outside / "secret") + link("folder", scene.outside) + file("file")),
         scene.target);
  CHECK(read_file(scene.target / "file") == "from the guest");

  CHECK_THROWS_AS(unpack(folder("", folder("folder", file("secret"), 0777)), scene.target, "."), Error);
  CHECK_THROWS_AS(unpack(folder("", file("secret")), scene.target, "folder"), Error);
  fs::create_hard_link(scene.outside / "secret", scene.target / "hard");
  unpack(folder("", file("hard")), scene.target, ".");
  scene.check_outside();
}

TEST_CASE("no setuid bit or device arrives, and a folder that was there keeps its mode") {
  const Scene scene;
  make_folders(scene.target);
  unpack(folder("", file("program", S_IFCHR | 06755) + folder("shared", "", 03775), 0777), scene.target, ".");
  CHECK(fs::is_regular_file(scene.target / "program"));
  CHECK(mode_of(scene.target / "program") == 0755);
  CHECK(mode_of(scene.target / "shared") == 0775);
  CHECK(mode_of(scene.target) == 0700);

  const std::string device = record(encode(TreeEntry{'c', "null", 0666}));
  CHECK(error_of([&] { unpack(folder("", device), scene.target); }).code() == "bad_tree");
}

TEST_CASE("a copy that is cut at any byte leaves the old file, and no draft") {
  const Scene scene;
  const std::string bytes = file("");
  for (size_t cut = 0; cut < bytes.size(); ++cut) {
    CHECK(error_of([&] { unpack(bytes.substr(0, cut), scene.outside / "secret"); }).code() == "bad_tree");
  }
  scene.check_outside();
}

TEST_CASE("an oversized record and endless nesting are refused") {
  const Scene scene;
  CHECK_THAT(error_of([&] { unpack("\xff\xff\xff\xff", scene.target); }).cause(), test::contains("oversized"));
  std::string nested;
  for (size_t depth = 0; depth <= kMaxTreeDepth + 1; ++depth) nested = folder("d", nested);
  CHECK_THAT(error_of([&] { unpack(nested, scene.target); }).cause(), test::contains("256 folders deep"));
}

}  // namespace
}  // namespace space::guest
