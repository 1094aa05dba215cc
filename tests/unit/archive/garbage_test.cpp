#include <fmt/core.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "support/base/error.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/archive/scene.hpp"

namespace space::test {
namespace {

namespace archive = agent::archive;

// Lets one of two parties run at a time, and picks at each call on the store, by a seed, which goes on.
class Turns {
 public:
  explicit Turns(unsigned seed) : random_(seed), changes_(1.0 / (2 + (seed % 12))) {}

  void await(int party) {
    std::unique_lock lock(mutex_);
    if (whose_ == party && !one_has_ended_ && changes_(random_)) whose_ = 1 - party;
    changed_.notify_all();
    changed_.wait(lock, [&] { return whose_ == party || one_has_ended_; });
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    one_has_ended_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::mt19937 random_;
  std::bernoulli_distribution changes_;
  int whose_ = 0;
  bool one_has_ended_ = false;
};

TEST_CASE("a collection frees what no archive needs, and all of it once the last has gone") {
  Scene scene(kMiB);
  scene.scribble(0, kMiB);
  scene.upload("old");
  scene.scribble(0, kMiB);
  scene.upload("new", {"old"});
  CHECK(archive::collect_garbage(*scene.store, {}) == 0);
  archive::remove(*scene.store, "old", {});
  CHECK(archive::collect_garbage(*scene.store, {}) > kMiB);
  CHECK(archive::list(*scene.store, "", {}) == std::vector<std::string>{"new"});
  CHECK((scene.download("new") == scene.disk()));
  archive::remove(*scene.store, "new", {});
  archive::collect_garbage(*scene.store, {});
  CHECK(scene.store->names("").empty());
}

TEST_CASE("no order of collections and uploads loses a chunk") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    Scene scene(200'000, seed);
    scene.scribble(0, 200'000);
    scene.upload("a0");
    // For some seeds each base goes while the upload that shares it runs.
    const std::string moment = std::array{"never", "put leases/", "put packs/"}.at(seed % 3);
    scene.store->before = [&](const std::string& call) {
      if (!call.starts_with(moment)) return;
      for (const std::string& name : scene.store->names("archives/")) scene.store->objects.lock()->erase(name);
    };
    Turns turns(seed / 3);
    scene.shelf.objects = std::make_shared<StoreView>(*scene.store, [&] { turns.await(0); });
    std::jthread collector([&] {
      StoreView view(*scene.store, [&] { turns.await(1); });
      for (int round = 0; round < 4; ++round) archive::collect_garbage(view, {});
      turns.end();
    });
    for (int round = 1; round <= 4; ++round) {
      const std::string base = fmt::format("a{}", round - 1);
      scene.scribble(0, 10);
      scene.upload(fmt::format("a{}", round), {base});
      archive::remove(*scene.shelf.objects, base, {});
    }
    turns.end();
    collector.join();
    REQUIRE(scene.failure_to_download("a4").empty());
  }
}

TEST_CASE("a collection that each archive slips past, by giving way to its successor, takes none of their chunks") {
  Scene scene(200'000);
  scene.scribble(0, 200'000);
  scene.upload("a0");
  int newest = 0;
  StoreView view(*scene.store, [&] {
    if (newest == 30) return;
    const std::string base = fmt::format("a{}", newest++);
    REQUIRE(scene.failure_to_download(base).empty());
    scene.upload(fmt::format("a{}", newest), {base});
    archive::remove(*scene.store, base, {});
  });
  CHECK(archive::collect_garbage(view, {}) > 0);
  CHECK((scene.download(fmt::format("a{}", newest)) == scene.disk()));
}

TEST_CASE("what a killed upload left is kept for a day, and then freed") {
  Scene scene(1000);
  scene.scribble(0, 1000);
  scene.store->before = [](const std::string& call) {
    if (call.starts_with("put archives/")) throw Error("store_unreachable", "gone");
  };
  CHECK_THROWS_AS(scene.upload("one"), Error);
  CHECK(archive::collect_garbage(*scene.store, {}) == 0);
  const std::string lease = scene.store->names("leases/").at(0);
  scene.store->objects.lock()->at(lease).modified -= 25h;
  CHECK(archive::collect_garbage(*scene.store, {}) > 1000);
  CHECK(scene.store->names("").empty());
}

TEST_CASE("a collection takes nothing while it cannot read a catalogue") {
  Scene scene(1000);
  scene.scribble(0, 1000);
  scene.upload("one");
  scene.store->objects.lock()->at("archives/one").bytes[60] ^= 1;
  CHECK_THROWS_AS(archive::collect_garbage(*scene.store, {}), Error);
  CHECK(scene.store->names("packs/").size() == 1);
}

}  // namespace
}  // namespace space::test
