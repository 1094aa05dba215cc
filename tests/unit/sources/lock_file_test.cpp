#include "planner/manifest/lock_file.hpp"

#include "tests/kit/catch.hpp"
#include "tests/kit/module_repository.hpp"

namespace space::planner {
namespace {

using test::contains;
using test::error_of;

std::string commit(char digit) { return std::string(40, digit); }  // NOLINT(modernize-return-braced-init-list)

LockFile sample() {
  return {.commits = {{{"https://example.com/b.git", "v1"}, commit('b')},
                      {{"https://example.com/a.git", "main"}, commit('a')},
                      {{"../my modules", "v2"}, commit('c')}},
          .digests = {{"registry.test/app:1", "sha256:" + std::string(64, 'd')}}};
}

TEST_CASE("a lock file is sorted, and reads back with CRLF and a byte order mark") {
  test::check_golden("sources/space.lock", sample().text());
  CHECK(LockFile::parse(sample().text()) == sample());

  std::string windows = "\xEF\xBB\xBF";
  for (const char c : sample().text()) windows += c == '\n' ? "\r\n" : std::string(1, c);
  CHECK(LockFile::parse(windows) == sample());
}

TEST_CASE("git merges upgrades of neighbouring pins, and a real conflict is called one") {
  const TemporaryFolder folder;
  const test::ModuleRepository repository(folder.path());
  const GitSource first{"https://example.com/a.git", "main"};
  const GitSource second{"https://example.com/b.git", "v1"};
  const std::string base = repository.commit({{kLockFileName, sample().text()}});
  const auto upgrade = [&](const GitSource& source, char digit) {
    repository.git({"checkout", "-q", base});
    LockFile lock = sample();
    lock.commits[source] = commit(digit);
    return repository.commit({{kLockFileName, lock.text()}});
  };
  const std::string one = upgrade(first, '1');
  const std::string rival = upgrade(first, '3');
  upgrade(second, '2');

  repository.git({"merge", "-q", "--no-edit", one});
  CHECK(LockFile::read(folder.path())->commits.at(first) == commit('1'));
  CHECK(LockFile::read(folder.path())->commits.at(second) == commit('2'));

  CHECK_THROWS(repository.git({"merge", "-q", "--no-edit", rival}));
  CHECK(error_of([&] { LockFile::read(folder.path()); }).cause() == "space.lock:6: a merge conflict is not resolved");
}

TEST_CASE("a broken lock file is refused at its line") {
  const std::string head = "version 1\n";
  const std::string pin = "git https://example.com/a.git v1 ";
  const std::map<std::string, std::string> cases{
      {"", "does not start with its version"},
      {pin + commit('a'), ":1: it does not start with its version"},
      {"version 2\nsomething new", ":1: it has version 2"},
      {head + pin + "abc123", ":2: the line does not end with a whole commit"},
      {head + pin + "--upload-pack=" + commit('a').substr(14), "a whole commit"},
      {head + "git --upload-pack=x v1 " + commit('a'), "looks like an option"},
      {head + "git v1 " + commit('a'), "it is empty"},
      {head + "git ./a " + commit('a') + " " + commit('b'), "pinned to another commit"},
      {head + pin + commit('a') + "\n" + pin + commit('b'), ":3: an earlier line pins the same thing"},
      {head + "image registry.test/app:1 latest", "does not end with a digest"},
      {head + "git", "neither"}};
  for (const auto& each : cases) {
    const Error error = error_of([&] { LockFile::parse(each.first); });
    CHECK(error.code() == "bad_lock_file");
    CHECK_THAT(error.cause(), contains(each.second));
  }
}

TEST_CASE("a lock file is never read through a link, or past its limit") {
  const TemporaryFolder folder;
  const fs::path lock = folder.path() / kLockFileName;
  CHECK_FALSE(LockFile::read(folder.path()));

  fs::create_symlink("other", lock);
  CHECK_THAT(error_of([&] { LockFile::read(folder.path()); }).cause(), contains("is a link"));
  write_file(folder.path() / "other", sample().text());
  CHECK_THAT(error_of([&] { LockFile::read(folder.path()); }).cause(), contains("is a link"));

  fs::remove(lock);
  write_file(lock, sample().text() + std::string(5 << 20, '\n'));
  CHECK(error_of([&] { LockFile::read(folder.path()); }).code() == "too_large");
}

}  // namespace
}  // namespace space::planner
