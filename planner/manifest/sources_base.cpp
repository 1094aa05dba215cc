#include "planner/manifest/sources_base.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/image_reference.hpp"
#include "planner/manifest/fleet_path.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

fs::path folder_of(const fs::path& fleet) {
  check_fleet_path(fleet);
  std::error_code unreadable;
  return fs::is_directory(fleet, unreadable) || fleet.empty() ? fleet : fs::absolute(fleet).parent_path();
}

// One answer for a folder that is missing and one that is outside, which tells nothing about this machine.
fs::path folder_inside(const fs::path& root, const std::string& subfolder, const GitSource& source) {
  std::error_code missing;
  fs::path folder = fs::canonical(root / subfolder, missing);
  if (missing || std::ranges::mismatch(root, folder).in1 != root.end() || !fs::is_directory(folder)) {
    throw Error("bad_path", fmt::format("{} has no folder {}", source.text(), in_quotes(subfolder)),
                "write it from the top of that repository, which neither .. nor a link may leave");
  }
  return folder;
}

}  // namespace

PinnedSources::PinnedSources(const fs::path& fleet, GitReach reach)
    : folder_(folder_of(fleet)), cache_(folder_, reach) {}

ModuleFolder PinnedSources::builtin(const std::string& name) {
  const fs::path modules = fs::canonical(shipped_file("modules"));
  const std::vector<std::string> names = list_folder(modules);
  if (std::ranges::find(names, name) == names.end()) {
    throw Error("no_such_module", fmt::format("no module called {} ships with space", in_quotes(name)),
                "write builtin/" + join(names, " or builtin/"));
  }
  return {.root = modules / name, .folder = modules / name, .name = "builtin/" + name};
}

ModuleFolder PinnedSources::git(const std::string& module, const std::string& url, const std::string& ref,
                                const std::string& subfolder) {
  const GitSource source = GitSource::parse(url, ref);
  if (source.is_local()) {
    check_local(module, source);
  } else {
    remote_modules_.insert(module);
  }
  if (!asked_.contains(source) && asked_.size() == kMostGitSources) {
    throw Error("too_large", fmt::format("the fleet has more than the limit of {} git URLs and refs", kMostGitSources),
                "let modules share a ref, or split the fleet");
  }
  asked_.insert(source);
  const std::string commit = unless_failed_before(source.text(), [&] { return commit_of(module, source); });
  const fs::path root =
      unless_failed_before(url + " " + commit, [&] { return fs::canonical(cache_.files_of(source, commit)).string(); });
  return {.root = root, .folder = folder_inside(root, subfolder, source), .name = url + "@" + ref};
}

std::string PinnedSources::image(const std::string& resource, const std::string& reference) {
  auto image = wire::ImageReference::parse(reference);
  if (crypto::is_digest(image.version)) return image.text();
  const std::string tagged = image.text();
  image.version = unless_failed_before(tagged, [&] { return digest_of(resource, tagged).value_or(image.version); });
  return image.text();
}

std::string PinnedSources::unless_failed_before(const std::string& what, const std::function<std::string()>& find) {
  if (const auto known = failures_.find(what); known != failures_.end()) throw Error(known->second);
  try {
    return find();
  } catch (const Error& error) {
    failures_.emplace(what, error);
    throw;
  }
}

void PinnedSources::check_local(const std::string& module, const GitSource& source) const {
  const auto holds_it = [&](const std::string& outer) { return module.starts_with(outer + "."); };
  if (std::ranges::any_of(remote_modules_, holds_it)) {
    throw Error("bad_git_source", "a module from another machine cannot name a git repository on this one",
                "give it a URL, or a `source` inside its own repository");
  }
  // The lock file has one pin for one spelling, so a spelling must mean one repository.
  if (source.is_relative() && module.find(".module.") != std::string::npos) {
    throw Error("bad_git_source", "only the fleet's own files may name a git repository by a relative path",
                "write a URL or an absolute path");
  }
}

}  // namespace space::planner
