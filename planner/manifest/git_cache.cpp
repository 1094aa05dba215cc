#include "planner/manifest/git_cache.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "planner/manifest/git_tree.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr Bytes kLongestRefList = Bytes::mib(64);
constexpr std::string_view kTags = "refs/tags/";
constexpr std::string_view kBranches = "refs/heads/";

using Refs = std::map<std::string_view, std::string_view, std::less<>>;

// A release with another layout takes another last name.
fs::path cache_folder() {
  constexpr const char* kOurs = "space/git-v1";
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / kOurs;
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return fs::path(home) / ".cache" / kOurs;
  throw Error("bad_setting", "there is no folder to keep git modules in", "set XDG_CACHE_HOME to an absolute path");
}

fs::path drafts_folder() {
  fs::path drafts = cache_folder() / "drafts";
  make_folders(drafts);
  for (const std::string& name : list_folder(drafts)) {
    std::error_code gone;
    const auto changed = fs::last_write_time(drafts / name, gone);
    if (!gone && changed + 24h < fs::file_time_type::clock::now()) fs::remove_all(drafts / name, gone);
  }
  return drafts;
}

// Each line is "<object>\t<ref>". An annotated tag has a second one, "<commit>\t<ref>^{}".
Refs parse_refs(std::string_view listing) {
  Refs refs;
  for (const std::string_view line : split(listing, '\n')) {
    const auto fields = split(line, '\t');
    if (fields.size() != 2 || !is_commit(fields[0])) continue;
    if (fields[1].ends_with("^{}")) {
      refs[fields[1].substr(0, fields[1].size() - 3)] = fields[0];
    } else {
      refs.emplace(fields[1], fields[0]);
    }
  }
  return refs;
}

std::string advice_on(const std::string& ref, const Refs& refs) {
  if (ref.size() >= 7 && ref.find_first_not_of("0123456789abcdef") == std::string::npos) {
    return "a commit is written with all its digits";
  }
  NearestSpelling nearest(ref);
  for (const auto& [name, commit] : refs) {
    for (const std::string_view prefix : {kTags, kBranches}) {
      if (name.starts_with(prefix)) nearest.consider(name.substr(prefix.size()));
    }
  }
  return nearest.best() ? fmt::format("did you mean {}?", in_quotes(*nearest.best()))
                        : "`git ls-remote URL` lists its tags and branches";
}

std::string commit_of(const std::string& ref, const Refs& refs) {
  if (const auto exact = refs.find(ref); exact != refs.end()) return std::string(exact->second);
  const auto tag = refs.find(std::string(kTags) + ref);
  const auto branch = refs.find(std::string(kBranches) + ref);
  if (tag == refs.end() && branch == refs.end()) {
    throw Error("no_such_ref", "the repository has no tag or branch " + in_quotes(ref), advice_on(ref, refs));
  }
  if (tag != refs.end() && branch != refs.end() && tag->second != branch->second) {
    throw Error("no_such_ref", in_quotes(ref) + " is both a tag and a branch",
                fmt::format("write {}{} or {}{}", kTags, ref, kBranches, ref));
  }
  return std::string((tag != refs.end() ? tag : branch)->second);
}

bool is_real_folder(const fs::path& path) {
  std::error_code missing;
  return fs::is_directory(fs::symlink_status(path, missing));
}

}  // namespace

std::string GitCache::resolve(const GitSource& source) const {
  if (is_commit(source.ref)) return source.ref;
  try {
    const GitScratch git(drafts_folder(), reach_);
    const std::string listing = read_file(git.run({"ls-remote", "--", address_of(source)}, {}, kLongestRefList));
    return commit_of(source.ref, parse_refs(listing));
  } catch (Error& error) {
    error.add_context("looking up " + source.text());
    throw;
  }
}

fs::path GitCache::files_of(const GitSource& source, const std::string& commit) const {
  // By URL too, so that a lock file cannot pass off one repository's commit as another's.
  const std::string digest = crypto::digest_of(source.url);
  fs::path files = cache_folder() / digest.substr(digest.size() - 32) / commit;
  if (is_real_folder(files)) return files;
  // Even one inside the fleet's repository: a pull request can bring a git folder that points anywhere.
  if (source.is_local() && reach_ == GitReach::kNetwork) {
    throw Error("not_fetched", source.text() + " is not in the cache, and only init reads a repository on this machine",
                "run `space init`");
  }
  try {
    const GitScratch git(drafts_folder(), reach_, commit.size() == 40 ? "sha1" : "sha256");
    download(git, source, commit);
    const fs::path draft = git.folder() / "files";
    write_git_tree(git, commit, draft);
    make_folders(files.parent_path());
    if (std::rename(draft.c_str(), files.c_str()) != 0 && errno != ENOTEMPTY && errno != EEXIST) {
      throw_errno("add to the cache");
    }
  } catch (Error& error) {
    error.add_context("fetching " + source.text());
    throw;
  }
  return files;
}

std::string GitCache::address_of(const GitSource& source) const {
  return source.is_relative() ? (fs::absolute(fleet_folder_) / source.url).string() : source.url;
}

void GitCache::download(const GitScratch& git, const GitSource& source, const std::string& commit) const {
  const std::string address = address_of(source);
  try {
    git.run({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", "--", address, commit});
  } catch (const Error& error) {
    if (error.code() != "git_failed") throw;
    // Older servers give out only whole branches and tags.
    git.run({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", address, "+refs/heads/*:refs/heads/*",
             "+refs/tags/*:refs/tags/*"});
  }
  if (trim(read_file(git.run({"cat-file", "--batch-check=%(objecttype)"}, commit + "\n"))) != "commit") {
    throw Error("no_such_ref", "the repository has no commit " + commit,
                "if its history was rewritten, run `space init --upgrade`");
  }
}

}  // namespace space::planner
