#include "planner/manifest/git_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "planner/manifest/lock_file.hpp"
#include "planner/manifest/sources.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/module_repository.hpp"

namespace space::planner {
namespace {

using test::contains;
using test::error_of;

// A repository, an empty cache, and a configuration for git.
struct World {
  explicit World(const std::string& object_format = "sha1") : repository(root / "origin", object_format) {
    setenv("XDG_CACHE_HOME", (root / "cache").c_str(), 1);
    setenv("GIT_CONFIG_GLOBAL", (root / "gitconfig").c_str(), 1);
  }

  GitSource at(const std::string& ref) const { return {repository.path(), ref}; }
  fs::path fetch(const std::string& commit) const { return cache.files_of(at("main"), commit); }

  // "<mode> <name>" and an object for each entry, with none of git's checks.
  std::string raw_tree(const std::vector<std::pair<std::string, std::string>>& entries) const {
    std::string bytes;
    for (const auto& [head, object] : entries) {
      bytes += head + '\0';
      for (size_t at = 0; at < object.size(); at += 2) {
        bytes += static_cast<char>(std::stoi(object.substr(at, 2), nullptr, 16));
      }
    }
    return repository.git({"hash-object", "-w", "--literally", "-t", "tree", "--stdin"}, bytes);
  }
  std::string blob(const std::string& text) const { return repository.git({"hash-object", "-w", "--stdin"}, text); }
  std::string commit_of(const std::string& tree) const {
    std::string commit = repository.git({"commit-tree", "-m", "Raw", tree});
    repository.git({"update-ref", "refs/heads/main", commit});
    return commit;
  }

  TemporaryFolder folder;
  fs::path root = fs::canonical(folder.path());
  test::ModuleRepository repository;
  GitCache cache{root, GitReach::kNetworkAndThisMachine};
};

TEST_CASE("a branch, a tag, an annotated tag and a commit each resolve to a commit") {
  const World world(GENERATE("sha1", "sha256"));
  const std::string first = world.repository.commit({{"a", "1"}});
  world.repository.git({"tag", "light"});
  world.repository.git({"tag", "-a", "-m", "Release", "release-1"});
  const std::string second = world.repository.commit({{"a", "2"}});

  CHECK(world.cache.resolve(world.at("main")) == second);
  CHECK(world.cache.resolve({"origin", "HEAD"}) == second);
  for (const std::string& ref : std::vector<std::string>{"light", "release-1", "refs/tags/release-1", first}) {
    CHECK(world.cache.resolve(world.at(ref)) == first);
  }
  CHECK(read_file(world.fetch(first) / "a") == "1");
  CHECK(read_file(world.fetch(second) / "a") == "2");
}

TEST_CASE("a ref, a commit or a repository that is not there gets a clear error") {
  const World world;
  const std::string first = world.repository.commit();
  world.repository.git({"tag", "stable"});
  world.repository.commit();

  const Error missing = error_of([&] { world.cache.resolve(world.at("stabel")); });
  CHECK_THAT(missing.cause(), contains(R"(has no tag or branch "stabel")"));
  CHECK(missing.remedy() == R"(did you mean "stable"?)");
  CHECK_THAT(error_of([&] { world.cache.resolve(world.at(first.substr(0, 8))); }).remedy(), contains("all its digits"));
  CHECK_THAT(error_of([&] { world.fetch(std::string(40, 'a')); }).cause(), contains("has no commit aaaa"));
  CHECK_THAT(error_of([&] { world.cache.resolve({"./nowhere", "v1"}); }).cause(), contains("git repository"));

  world.repository.git({"branch", "stable"});
  CHECK_THAT(error_of([&] { world.cache.resolve(world.at("stable")); }).cause(), contains("both a tag and a branch"));
}

TEST_CASE("no attribute, filter, hook or submodule applies to a fetched commit") {
  const World world;
  const std::string trap = (world.root / "hooks/reference-transaction").string();
  make_folders(world.root / "hooks");
  write_file(trap, fmt::format("#!/bin/sh\ntouch {}/ran\n", world.root.string()), 0755);
  write_file(world.root / "gitconfig",
             fmt::format("[core]\nhooksPath={0}/hooks\nautocrlf=true\n[filter \"lfs\"]\nsmudge={1}\n"
                         "[submodule]\nrecurse=true\n",
                         world.root.string(), trap));
  const std::string text = "$Id$ $Format:%H$\n";
  const std::string inner = world.repository.commit(
      {{".gitattributes", "* filter=lfs ident export-subst export-ignore text eol=crlf\n"},
       {".gitmodules", fmt::format("[submodule \"sub\"]\npath=sub\nurl={}\n", world.repository.path().string())},
       {"deep/a b.txt", text}});
  world.repository.git({"update-index", "--add", "--cacheinfo", "160000," + inner + ",sub"});

  const fs::path files = world.fetch(world.commit_of(world.repository.git({"write-tree"})));
  // This one takes the other way, through whole branches, where refs change.
  CHECK(error_of([&] { world.fetch(std::string(40, 'a')); }).code() == "no_such_ref");

  CHECK(read_file(files / "deep/a b.txt") == text);
  CHECK(fs::is_empty(files / "sub"));
  CHECK_FALSE(fs::exists(world.root / "ran"));
}

TEST_CASE("a forged tree writes nothing outside its folder") {
  const World world;
  const fs::path outside = world.root / "outside";
  make_folders(outside);
  const std::string file = world.blob("x");
  const std::string link = world.blob(outside);
  const std::string folder = world.raw_tree({{"100644 x", file}});
  for (const std::string& tree : {world.raw_tree({{"40000 ..", folder}}), world.raw_tree({{"40000 .GIT", folder}}),
                                  world.raw_tree({{"120000 a", link}, {"40000 a", folder}}),
                                  world.raw_tree({{"120000 a", link}, {"100644 a/x", file}}),
                                  world.raw_tree({{"100644 " + (outside / "x").string(), file}})}) {
    CHECK(error_of([&] { world.fetch(world.commit_of(tree)); }).code() == "bad_git_tree");
  }
  CHECK(fs::is_empty(outside));
  CHECK(fs::is_empty(world.root / "cache/space/git-v1/drafts"));
}

TEST_CASE("a small repository that unpacks to billions of files is refused") {
  const World world;
  std::string entry = "100644 ";
  std::string object = world.blob("x");
  for (int depth = 0; depth < 10; ++depth) {
    std::vector<std::pair<std::string, std::string>> entries;
    for (char name = 'a'; name < 'k'; ++name) entries.emplace_back(entry + std::string(60, name), object);
    object = world.raw_tree(entries);
    entry = "40000 ";
  }
  CHECK(error_of([&] { world.fetch(world.commit_of(object)); }).code() == "too_large");
}

TEST_CASE("a fetch from inside a hook leaves the user's repository alone") {
  const World world;
  const std::string commit = world.repository.commit({{"a", "1"}});
  make_folders(world.root / "objects");
  setenv("GIT_DIR", (world.root / "theirs").c_str(), 1);
  setenv("GIT_OBJECT_DIRECTORY", (world.root / "objects").c_str(), 1);
  const Undo leave_hook([] {
    unsetenv("GIT_DIR");
    unsetenv("GIT_OBJECT_DIRECTORY");
  });

  CHECK(read_file(world.fetch(commit) / "a") == "1");
  CHECK(fs::is_empty(world.root / "objects"));
  CHECK_FALSE(fs::exists(world.root / "theirs"));
}

TEST_CASE("a plan takes a local repository from the cache alone, and only under its own URL") {
  const World world;
  fs::create_directory_symlink(world.root, world.repository.path() / "out");
  const std::string commit = world.repository.commit({{"ci/module.yaml", ""}});
  const std::string url = world.repository.path();
  const std::string disguised = "https://example.com/origin";
  write_file(world.root / "gitconfig",
             fmt::format("[url \"{}/\"]\ninsteadOf=https://example.com/\n", world.root.string()));
  LockFile{.commits = {{{url, "main"}, commit}, {{disguised, "main"}, commit}}}.write(world.root);
  const auto find = [&](const std::string& from, const std::string& subfolder) {
    return locked_sources(world.root)->git("module.a", from, "main", subfolder);
  };

  CHECK(error_of([&] { find(url, ""); }).code() == "not_fetched");
  const fs::path files = world.fetch(commit);
  CHECK(find(url, "").folder == files);
  CHECK(find(url, "ci/").folder == files / "ci");
  CHECK_THAT(error_of([&] { find(disguised, ""); }).cause(), contains("transport 'file' not allowed"));
  for (const char* subfolder : {"..", "/etc", "out", "missing", "ci/module.yaml"}) {
    CHECK(error_of([&] { find(url, subfolder); }).code() == "bad_path");
  }
}

TEST_CASE("a module from elsewhere cannot name a repository on this machine") {
  const World world;
  const std::string commit = world.repository.commit({{"module.yaml", ""}});
  const GitSource remote{"https://example.com/origin", "main"};
  write_file(world.root / "gitconfig",
             fmt::format("[url \"{}/\"]\ninsteadOf=https://example.com/\n", world.root.string()));
  world.cache.files_of(remote, commit);
  world.fetch(commit);
  LockFile{.commits = {{remote, commit}, {world.at("main"), commit}}}.write(world.root);
  const auto sources = locked_sources(world.root);
  const auto find = [&](const std::string& module, const std::string& url) { sources->git(module, url, "main", ""); };

  find("module.a", remote.url);
  CHECK_NOTHROW(find("module.ab.module.c", world.repository.path()));
  CHECK_THAT(error_of([&] { find("module.a.module.c", world.repository.path()); }).cause(),
             contains("from another machine"));
  CHECK_THAT(error_of([&] { find("module.ab.module.c", "./origin"); }).cause(), contains("relative path"));
}

}  // namespace
}  // namespace space::planner
