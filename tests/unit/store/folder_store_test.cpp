#include "support/store/folder_store.hpp"

#include <future>

#include "support/base/files.hpp"
#include "tests/unit/store/contract.hpp"

namespace space::test {
namespace {

TEST_CASE("a folder keeps the contract of a store") {
  const TemporaryFolder folder;
  check_store_contract(*store::folder_store(folder.path() / "not/made/yet"));
}

TEST_CASE("an upload's folder goes with its last object, and a writer outlasts that") {
  const TemporaryFolder folder;
  const auto objects = store::folder_store(folder.path());
  const auto come_and_go = [&](const std::string& name) {
    for (int round = 0; round < 50; ++round) {
      objects->put(name, "x", {});
      objects->remove(name, {});
    }
  };
  auto other = std::async(std::launch::async, come_and_go, "packs/upload/1");
  come_and_go("packs/upload/2");
  other.get();

  CHECK(list_folder(folder.path() / "packs").empty());
}

TEST_CASE("a folder that has gone is unreachable, and never taken for empty or made again") {
  const TemporaryFolder folder;
  const auto objects = store::folder_store(folder.path() / "mount", store::IfMissing::kUnreachable);

  CHECK(error_of([&] { objects->get("a", {}, {}); }).code() == "store_unreachable");
  CHECK(error_of([&] { names_in(*objects); }).code() == "store_unreachable");
  CHECK(error_of([&] { objects->put("a", "x", {}); }).code() == "store_unreachable");
  CHECK(list_folder(folder.path()).empty());
}

TEST_CASE("a folder lists no draft, link or stranger's file, and clears what a killed writer left") {
  const TemporaryFolder folder;
  const auto objects = store::folder_store(folder.path());
  objects->put("kept", "x", {});
  write_file(folder.path() / "+drafts/old", "half");
  write_file(folder.path() / "+drafts/under-way", "half");
  fs::last_write_time(folder.path() / "+drafts/old", fs::file_time_type::clock::now() - 2h);
  write_file(folder.path() / "Read Me.txt", "");
  fs::create_symlink(folder.path() / "kept", folder.path() / "link");

  objects->put("kept", "y", {});

  CHECK(names_in(*objects) == std::vector<std::string>{"kept"});
  CHECK_FALSE(objects->get("link", {}, {}));
  CHECK(list_folder(folder.path() / "+drafts") == std::vector<std::string>{"under-way"});
}

}  // namespace
}  // namespace space::test
