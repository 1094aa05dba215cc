#include <sys/stat.h>

#include <atomic>

#include "support/base/error.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/archive/scene.hpp"

namespace space::test {
namespace {

namespace archive = agent::archive;

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

TEST_CASE("files of any length come back as they were, with their holes and their note") {
  Scene scene((40 * kMiB) + 17);
  scene.scribble(5, 100'000);
  scene.scribble((16 * kMiB) - 3, 6);
  scene.scribble(40 * kMiB, 17);
  write_file(scene.folder.path() / "empty", "");
  scene.upload("one");

  const TemporaryFolder target;
  CHECK(archive::download(scene.shelf, {.name = "one", .folder = target.path()}, {}) == "of one");
  CHECK((read_file(target.path() / "disk") == scene.disk()));
  CHECK(read_file(target.path() / "empty").empty());
  struct stat status{};
  REQUIRE(stat((target.path() / "disk").c_str(), &status) == 0);
  CHECK(status.st_blocks < 2048);
  CHECK(archive::read_note(scene.shelf, "one", {}) == Json("of one"));
  CHECK_FALSE(archive::read_note(scene.shelf, "other", {}));
  CHECK(scene.store->names("leases/").empty());
}

TEST_CASE("only what differs from the bases is sent, and the result outlives them") {
  Scene scene(32 * kMiB);
  scene.scribble(14 * kMiB, 4 * kMiB);
  const std::string built = scene.disk();
  CHECK(scene.upload("template").sent > 4 * kMiB);
  scene.scribble(14 * kMiB, kMiB);
  CHECK(scene.upload("first", {"template"}).sent < kMiB * 11 / 10);
  scene.write(14 * kMiB, std::string_view(built).substr(14 * kMiB, kMiB / 2));
  CHECK(scene.upload("second", {"template", "missing", "first"}).sent < 20'000);

  const size_t packs = scene.store->names("packs/").size();
  CHECK(scene.upload("third", {"template", "missing", "second"}).unfit.empty());
  CHECK(scene.store->names("packs/").size() == packs);
  for (const char* name : {"template", "first", "second"}) archive::remove(*scene.store, name, {});
  archive::collect_garbage(*scene.store, {});
  CHECK((scene.download("third") == scene.disk()));
}

TEST_CASE("a long line of uploads holds on to a bounded number of packs") {
  Scene scene(2 * kMiB);
  for (size_t round = 0; round < 30; ++round) {
    scene.scribble(round * 65'536, 100);
    scene.upload("only", {"only"});
    archive::collect_garbage(*scene.store, {});
  }
  CHECK(scene.store->names("packs/").size() <= 8);
  CHECK((scene.download("only") == scene.disk()));
}

TEST_CASE("a download fetches only what its folder lacks, and clears what should not be there") {
  Scene scene(20 * kMiB);
  scene.scribble(0, kMiB);
  scene.scribble(17 * kMiB, kMiB);
  scene.upload("one");
  const std::string wanted = scene.disk();
  scene.scribble(100, 5);
  scene.scribble(5 * kMiB, 5);
  scene.scribble(25 * kMiB, 5);

  std::atomic<int> reads = 0;
  scene.store->before = [&](const std::string& call) { reads += static_cast<int>(call.starts_with("get packs/")); };
  archive::download(scene.shelf, {.name = "one", .folder = scene.folder.path()}, {});
  CHECK((scene.disk() == wanted));
  CHECK(reads == 3);  // two indexes and one chunk
}

TEST_CASE("a corrupt, truncated, swapped or missing chunk is named, and is not shared again") {
  Scene scene(20 * kMiB);
  scene.scribble(0, 200'000);
  scene.scribble(16 * kMiB, 200'000);
  scene.upload("one");
  const std::vector<std::string> packs = scene.store->names("packs/");
  REQUIRE(packs.size() == 2);
  std::string expected;
  {
    const auto objects = scene.store->objects.lock();
    MemoryStore::Object& pack = objects->at(packs[0]);
    SECTION("corrupt") {
      pack.bytes[70'000] ^= 1;
      pack.modified += 1min;
      expected = "the chunk of disk at byte 65536 cannot be read: the store's object " + packs[0] + " has been altered";
    }
    SECTION("truncated") {
      pack.bytes.resize(1000);
      expected = "disk at byte 0 cannot be read: the store's object " + packs[0] + " has been cut short";
    }
    SECTION("swapped") {
      pack.bytes = objects->at(packs[1]).bytes + "padding";
      expected = packs[0] + " has been altered or swapped";
    }
    SECTION("missing") {
      objects->erase(packs[0]);
      expected = "disk at byte 0 cannot be read: the store's object " + packs[0] + " is missing";
    }
  }
  const std::string failure = scene.failure_to_download("one");
  INFO(failure);
  CHECK(failure.starts_with("archive_damaged: "));
  CHECK(has(failure, expected));

  CHECK(scene.upload("two", {"one"}).unfit == std::vector<std::string>{"one"});
  CHECK((scene.download("two") == scene.disk()));
}

TEST_CASE("a catalogue that is missing, moved, altered, newer or under another key is refused") {
  Scene scene(1000);
  scene.scribble(0, 1000);
  scene.upload("one");
  const std::string whole = scene.store->objects.lock()->at("archives/one").bytes;
  CHECK(scene.failure_to_download("two") == "archive_missing: the store has no object archives/two");
  CHECK(scene.failure_to_download("../keys/one").starts_with("bad_request"));
  scene.store->put("archives/two", whole, {});
  CHECK(has(scene.failure_to_download("two"), "belongs to another archive"));
  for (size_t at = 0; at < whole.size(); at += 7) {
    std::string altered = whole;
    altered[at] ^= 1;
    for (const std::string& bytes : {altered, whole.substr(0, at)}) {
      scene.store->put("archives/one", bytes, {});
      CHECK(scene.failure_to_download("one").starts_with("archive_damaged"));
    }
  }
  scene.store->put("archives/one", "{\"format\":2}\n", {});
  CHECK(scene.failure_to_download("one").starts_with("newer_format"));
  scene.store->put("archives/one", whole, {});
  scene.shelf.keys = keyring_of("other", 'x');
  CHECK(scene.failure_to_download("one").starts_with("archive_damaged"));
  CHECK(scene.upload("three", {"one"}).unfit == std::vector<std::string>{"one"});
  CHECK((scene.download("three") == scene.disk()));
}

TEST_CASE("the store sees no content, no file's name and no note") {
  Scene scene(kMiB);
  scene.scribble(0, kMiB);
  const std::string sample = scene.disk().substr(1000, 16);
  scene.upload("one");
  for (const auto& [name, object] : scene.store->objects.copy()) {
    for (const std::string& plain : {sample, std::string("disk"), std::string("of one")}) {
      CHECK_FALSE(has(name + object.bytes, plain));
    }
  }
}

TEST_CASE("an upload that the store loses or breaks off leaves the earlier archive of its name") {
  Scene scene(kMiB);
  scene.scribble(0, 1000);
  scene.upload("one");
  const std::string earlier = scene.disk();
  scene.scribble(0, 1000);
  SECTION("broken off") {
    scene.store->before = [](const std::string& call) {
      if (call.starts_with("put packs/")) throw Error("store_unreachable", "gone");
    };
  }
  SECTION("lost") {
    scene.store->before = [&](const std::string& call) {
      if (!call.starts_with("list packs/")) return;
      for (const std::string& pack : scene.store->names(call.substr(5))) scene.store->objects.lock()->erase(pack);
    };
  }
  CHECK_THROWS_AS(scene.upload("one"), Error);
  CHECK((scene.download("one") == earlier));
  CHECK(scene.store->names("leases/").empty());
}

}  // namespace
}  // namespace space::test
