#include "agent/storage/store.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "agent/storage/btrfs.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"

namespace space::agent {
namespace {

using test::contains;
using test::error_of;
using Names = std::vector<std::string>;

struct ScratchStore {
  explicit ScratchStore(std::optional<Bytes> size, const fs::path& parent = fs::temp_directory_path())
      : data(parent), store(data.path(), size) {}

  TemporaryFolder data;
  Store store;
  Undo release{[this] { store.release(); }};
};

std::string output_of(Names argv) { return run({.argv = std::move(argv)}, 60s).out; }

uint64_t allocated(const fs::path& file) {
  struct stat status{};
  REQUIRE(stat(file.c_str(), &status) == 0);
  return status.st_blocks * 512;
}

void fill_up(const fs::path& path) {
  const Fd file = Fd::open(path, O_WRONLY | O_CREAT);
  const std::string block = random_bytes(256 << 10);
  CHECK(error_of([&] {
          for (int count = 0; count < 8192; ++count) write_all(file.get(), block);
        }).code() == "no_space");
  fsync(file.get());
}

struct SmallDisk {
  explicit SmallDisk(const std::string& size) {
    make_folders(path);
    run_checked({.argv = {"mke2fs", "-q", "-t", "ext4", "-m", "0", folder.path() / "disk.img", size}}, 60s);
    run_checked({.argv = {"mount", "-o", "loop", folder.path() / "disk.img", path}}, 60s);
  }

  TemporaryFolder folder;
  fs::path path = folder.path() / "disk";
  Undo unmount{[this] { umount2(path.c_str(), MNT_DETACH); }};
};

// Makes a file that takes all but `left` of its file system's room.
void leave_free(const fs::path& filler, Bytes left) {
  const Fd file = Fd::open(filler, O_WRONLY | O_CREAT);
  REQUIRE(syncfs(file.get()) == 0);
  REQUIRE(fallocate(file.get(), 0, 0, static_cast<off_t>(room_at(filler).free - left.count())) == 0);
  REQUIRE(syncfs(file.get()) == 0);
}

void add_two_spare_files(const Store& store) {
  make_folders(store.spare_folder());
  for (const char* name : {"1-older", "2-newer"}) {
    write_file(store.spare_folder() / name, std::string(48 << 20, 'x'));
    sync_path(store.spare_folder() / name);
  }
}

TEST_CASE("a store is a sparse image that outlives its agent and leaves nothing when released") {
  const TemporaryFolder data;
  const fs::path image = data.path() / "store.img";
  write_file(data.path() / "store.img.draft", "left by a kill");
  Store(data.path(), std::nullopt).create("a");
  Store store(data.path(), std::nullopt);
  const Undo release([&] { store.release(); });

  CHECK(store.names() == Names{"a"});
  CHECK(allocated(image) < fs::file_size(image) / 10);
  const std::string options = output_of({"findmnt", "-no", "OPTIONS", data.path() / "store"});
  CHECK(std::ranges::count(options, '\n') == 1);
  for (const char* option : {"nosuid", "nodev", "noatime", "discard"}) CHECK_THAT(options, contains(option));
  CHECK_THAT(options, !contains("nodata"));

  store.release();
  CHECK(output_of({"findmnt", data.path() / "store"}).empty());
  test::wait_until("the loop device is free", [&] { return output_of({"losetup", "-j", image}).empty(); });
  CHECK(Store(data.path(), std::nullopt).contains("a"));
}

TEST_CASE("an image that is still attached is mounted through the same device") {
  ScratchStore scratch(Bytes::mib(512));
  scratch.store.create("a");
  const Fd held = Fd::open(scratch.store.path_of("a") / "disk.img", O_WRONLY | O_CREAT);
  REQUIRE(umount2((scratch.data.path() / "store").c_str(), MNT_DETACH) == 0);

  CHECK(Store(scratch.data.path(), std::nullopt).contains("a"));
  CHECK(std::ranges::count(output_of({"losetup", "-j", scratch.data.path() / "store.img"}), '\n') == 1);
  REQUIRE(umount2((scratch.data.path() / "store").c_str(), MNT_DETACH) == 0);
}

TEST_CASE("stores that start at once each get their own device") {
  std::vector<std::future<std::unique_ptr<ScratchStore>>> starts;
  starts.reserve(4);
  for (int count = 0; count < 4; ++count) {
    starts.push_back(std::async(std::launch::async, [] { return std::make_unique<ScratchStore>(Bytes::mib(512)); }));
  }
  for (auto& start : starts) {
    const auto scratch = start.get();
    scratch->store.create("mine");
    CHECK(scratch->store.names() == Names{"mine"});
  }
}

TEST_CASE("a clone shares its blocks and then goes its own way") {
  ScratchStore scratch(Bytes::gib(1));
  Store& store = scratch.store;
  const std::string content = random_bytes(32 << 20);
  store.create("draft");
  write_file(store.path_of("draft") / "disk.img", content);
  store.publish("draft", "template");
  btrfs::commit(store.path_of("template"));
  const Bytes before = store.free_space();

  store.clone("template", "clone");
  btrfs::commit(store.path_of("clone"));
  CHECK(before.count() - store.free_space().count() < content.size() / 100);
  CHECK((read_file(store.path_of("clone") / "disk.img") == content));

  write_all(Fd::open(store.path_of("clone") / "disk.img", O_WRONLY).get(), "changed");
  CHECK((read_file(store.path_of("template") / "disk.img") == content));
  CHECK_THAT(error_of([&] { store.clone("template", "clone"); }).cause(), contains("exists"));
  CHECK(error_of([&] { store.clone("missing", "other"); }).code() == "no_such_file");
  CHECK(error_of([&] { store.remove("../store"); }).code() == "bad_request");
  store.remove("template");
  store.remove("template");
  CHECK(list_folder(scratch.data.path() / "store") == Names{"clone"});
}

TEST_CASE("on btrfs a store needs no image, and copies on write even if its folder does not") {
  ScratchStore outer(Bytes::mib(512));
  outer.store.create("home");
  const fs::path data = outer.store.path_of("home");
  run_checked({.argv = {"chattr", "+C", data}}, 60s);

  Store store(data, std::nullopt);
  store.create("a");
  write_file(store.path_of("a") / "disk.img", "x");
  store.clone("a", "b");
  store.release();

  CHECK(list_folder(data) == Names{"store"});
  int flags = 0;
  REQUIRE(ioctl(Fd::open(store.path_of("b") / "disk.img", O_RDONLY).get(), FS_IOC_GETFLAGS, &flags) == 0);
  CHECK((flags & FS_NOCOW_FL) == 0);
}

TEST_CASE("a full store refuses new work until a delete gives room back") {
  ScratchStore scratch(Bytes::mib(512));
  Store& store = scratch.store;
  store.create("quiet");
  write_file(store.path_of("quiet") / "disk.img", "kept");
  store.create("greedy");
  const Bytes before = store.free_space();
  write_file(store.path_of("greedy") / "unflushed", std::string(16 << 20, 'x'));
  CHECK(before.count() - store.free_space().count() >= 15 << 20);

  fill_up(store.path_of("greedy") / "disk.img");
  CHECK(error_of([&] { store.require_room(); }).code() == "store_full");
  store.remove("greedy");

  CHECK_NOTHROW(store.require_room());
  CHECK(read_file(store.path_of("quiet") / "disk.img") == "kept");
}

TEST_CASE("a delete works when the disk beneath the store is full, and shrinks the image") {
  const SmallDisk disk("500M");
  ScratchStore scratch(Bytes::gib(20), disk.path);
  Store& store = scratch.store;
  for (const char* name : {"quiet", "small", "large"}) store.create(name);
  write_file(store.path_of("large") / "disk.img", std::string(100 << 20, 'x'));
  sync_path(store.path_of("large") / "disk.img");

  fill_up(disk.path / "someone-else");
  write_file(store.path_of("quiet") / "written-when-full", "");
  CHECK_NOTHROW(btrfs::commit(store.path_of("quiet")));
  CHECK(store.free_space() < Bytes::mib(1));
  CHECK(error_of([&] { store.require_room(); }).code() == "store_full");
  store.remove("small");
  store.remove("large");

  CHECK(store.names() == Names{"quiet"});
  CHECK(store.free_space() > Bytes::mib(90));
  CHECK_NOTHROW(store.create("new"));
}

TEST_CASE("no spare file goes for room that is on its way back") {
  ScratchStore scratch(Bytes::gib(1));
  Store& store = scratch.store;
  add_two_spare_files(store);
  store.create("large");
  leave_free(store.path_of("large") / "disk.img", Bytes::mib(232));
  REQUIRE(!store.has_room_to_spare());

  store.remove("large");
  store.drop_spare_files();

  CHECK(list_folder(store.spare_folder()) == Names{"1-older", "2-newer"});
  CHECK(store.has_room_to_spare());
}

TEST_CASE("no more spare files go than must, whether the store is short or the disk beneath") {
  const SmallDisk disk("800M");
  ScratchStore scratch(Bytes::gib(1), disk.path);
  Store& store = scratch.store;
  add_two_spare_files(store);
  SECTION("the store") { leave_free(store.path_of("filler"), Bytes::mib(232)); }
  SECTION("the disk beneath") { leave_free(disk.path / "filler", Bytes::mib(232)); }

  store.drop_spare_files();

  CHECK(list_folder(store.spare_folder()) == Names{"2-newer"});
  CHECK(store.has_room_to_spare());
}

}  // namespace
}  // namespace space::agent
