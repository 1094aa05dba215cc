#include "planner/manifest/sources_pinning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/image_reference.hpp"
#include "planner/manifest/sources_base.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

// module.a.template.b answers to that, to template.b and b, and to the names of the modules around it.
std::vector<std::string> names_of(const std::string& address) {
  std::vector<std::string> names;
  const auto parts = split(address, '.');
  std::string path;
  for (size_t index = 0; index + 1 < parts.size(); index += 2) {
    const std::string name(parts[index + 1].substr(0, parts[index + 1].find('[')));
    const std::string step = fmt::format("{}.{}", parts[index], name);
    path += (path.empty() ? "" : ".") + step;
    names.insert(names.end(), {name, step, path});
  }
  return names;
}

bool is_spelling_of(const std::string& name, const std::string& tagged) {
  try {
    return wire::ImageReference::parse(name).text() == tagged;
  } catch (const Error&) {
    return false;
  }
}

class PinningSources final : public PinnedSources {
 public:
  PinningSources(const fs::path& fleet, const PinRequest& request)
      : PinnedSources(fleet, GitReach::kNetworkAndThisMachine),
        request_(&request),
        before_(LockFile::read(folder()).value_or(LockFile())) {}

  using PinnedSources::folder;
  const LockFile& before() const { return before_; }
  const LockFile& used() const { return used_; }

  // Modules share a pin, so an upgrade of a later one can move it under an earlier one. Then the fleet is read again.
  bool start_again_if_stale() {
    if (!std::exchange(is_stale_, false)) return false;
    used_ = {};
    return true;
  }

  void check_upgrades_matched() const {
    for (const std::string& name : request_->upgrades) {
      if (name.empty() || names_.contains(name)) continue;
      const auto nearest = nearest_spelling(name, names_);
      throw Error("unknown_name", fmt::format("nothing that is pinned is called {}", in_quotes(name)),
                  nearest ? fmt::format("did you mean {}?", in_quotes(*nearest))
                          : "name a git module, or a template with an image's tag; a PATH goes before --upgrade");
    }
  }

 private:
  std::string commit_of(const std::string& module, const GitSource& source) override {
    std::vector<std::string> names = names_of(module);
    names.push_back(source.url);
    return pin(&LockFile::commits, source, is_upgraded(names), [&] { return cache().resolve(source); });
  }

  std::optional<std::string> digest_of(const std::string& resource, const std::string& tagged) override {
    std::vector<std::string> names = names_of(resource);
    std::ranges::copy_if(request_->upgrades, std::back_inserter(names),
                         [&](const std::string& name) { return is_spelling_of(name, tagged); });
    return pin(&LockFile::digests, tagged, is_upgraded(names), [&] {
      try {
        return request_->current_digest(tagged);
      } catch (Error& error) {
        error.add_context("looking up " + tagged);
        throw;
      }
    });
  }

  bool is_upgraded(const std::vector<std::string>& names) {
    names_.insert(names.begin(), names.end());
    return std::ranges::any_of(request_->upgrades, [&](const std::string& wanted) {
      return wanted.empty() || std::ranges::find(names, wanted) != names.end();
    });
  }

  template <typename Key>
  std::string pin(std::map<Key, std::string> LockFile::* table, const Key& key, bool is_upgraded,
                  const std::function<std::string()>& resolve) {
    auto& resolved = resolved_.*table;
    if (!resolved.contains(key) && (is_upgraded || !(before_.*table).contains(key))) resolved.emplace(key, resolve());
    const std::string& value = (resolved.contains(key) ? resolved : before_.*table).at(key);
    if ((used_.*table).emplace(key, value).first->second != value) is_stale_ = true;
    return value;
  }

  const PinRequest* request_;
  LockFile before_;
  LockFile resolved_;
  LockFile used_;
  std::set<std::string> names_;  // all that an upgrade could have named
  bool is_stale_ = false;
};

}  // namespace

Pinned pin_fleet(const fs::path& fleet, const providers::Registry& kinds, LoadOptions options,
                 const PinRequest& request) {
  PinningSources sources(fleet, request);
  options.sources = &sources;
  options.variables_may_be_unset = true;
  Pinned pinned{.before = sources.before(), .after = sources.before()};
  do {
    pinned.validation = validate_manifest(fleet, kinds, options);
  } while (sources.start_again_if_stale());
  if (pinned.validation.errors() != 0) return pinned;
  sources.check_upgrades_matched();

  pinned.after = sources.used();
  // A fleet of one file may share its folder, and so its lock file, with others. And what depends on a variable
  // with no value was not seen.
  if (!fs::is_directory(fleet) || !pinned.validation.unset_variables.empty()) {
    pinned.after.commits.insert(pinned.before.commits.begin(), pinned.before.commits.end());
    pinned.after.digests.insert(pinned.before.digests.begin(), pinned.before.digests.end());
  }
  if (pinned.after != pinned.before) pinned.after.write(sources.folder());
  return pinned;
}

}  // namespace space::planner
