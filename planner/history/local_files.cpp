#include "planner/history/local_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/git_cache.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

bool is_inside(const fs::path& file, const fs::path& root) {
  return std::ranges::mismatch(root, file).in1 == root.end();
}

fs::path root_of(const FileSource& source, const fs::path& folder) {
  if (!source.builtin.empty()) return locked_sources(folder)->builtin(source.builtin).root;
  if (source.url.empty()) return repository_of(folder).value_or(fs::canonical(folder));
  if (!is_commit(source.commit)) throw Error("bad_plan", "the plan names a module without its commit");
  const GitCache cache(folder, GitReach::kNetwork);
  return fs::canonical(cache.files_of(GitSource::parse(source.url, source.ref), source.commit));
}

[[noreturn]] void refuse(const LocalFile& file, std::string_view fault) {
  const std::string& module = file.source.url.empty() ? file.source.builtin : file.source.url;
  throw Error("file_changed",
              fmt::format("the plan uses the file {}{}, which {}", printable(file.path),
                          module.empty() ? "" : " of the module " + printable(module), fault),
              "nothing was changed; apply it in a checkout that has the file as it was, or plan again");
}

}  // namespace

ModuleFolder NotedSources::builtin(const std::string& name) {
  ModuleFolder found = sources_->builtin(name);
  roots_[found.root] = {.builtin = name};
  return found;
}

ModuleFolder NotedSources::git(const std::string& module, const std::string& url, const std::string& ref,
                               const std::string& subfolder) {
  ModuleFolder found = sources_->git(module, url, ref, subfolder);
  // The cache names each folder after its commit.
  roots_[found.root] = {.url = url, .ref = ref, .commit = found.root.filename()};
  return found;
}

std::string NotedSources::image(const std::string& resource, const std::string& reference) {
  return sources_->image(resource, reference);
}

std::vector<LocalFile> NotedSources::files_of(const Manifest& manifest, const fs::path& repository) const {
  std::map<fs::path, std::string> digests;
  for (const providers::Resource& resource : manifest.resources) {
    for (const providers::Upload& upload : resource.uploads) digests.emplace(upload.file, upload.digest);
  }
  std::vector<LocalFile> files;
  for (const auto& [path, digest] : digests) {
    // Modules come first, since a pipeline may keep their cache inside its checkout.
    const auto module =
        std::ranges::find_if(roots_, [&file = path](const auto& root) { return is_inside(file, root.first); });
    const bool is_ours = module == roots_.end();
    files.push_back({.source = is_ours ? FileSource() : module->second,
                     .path = path.lexically_relative(is_ours ? repository : module->first),
                     .digest = digest});
  }
  return files;
}

std::map<std::string, fs::path> find_local_files(const std::vector<LocalFile>& files, const fs::path& folder) {
  std::map<std::string, fs::path> paths;
  for (const LocalFile& file : files) {
    const fs::path root = root_of(file.source, folder);
    std::error_code missing;
    const fs::path path = fs::canonical(root / file.path, missing);
    // One answer for what is missing and what is out of bounds, which tells nothing about this machine.
    const fs::path within = path.lexically_relative(root);
    if (missing || !is_inside(path, root) || std::ranges::find(within, ".git") != within.end() ||
        !fs::is_regular_file(path, missing)) {
      refuse(file, "is missing here");
    }
    if (crypto::digest_of_file(path) != file.digest) refuse(file, "has changed since");
    paths.emplace(file.digest, path);
  }
  return paths;
}

}  // namespace space::planner
