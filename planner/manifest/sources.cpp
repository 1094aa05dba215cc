#include "planner/manifest/sources.hpp"

#include <fmt/core.h>

#include "planner/manifest/lock_file.hpp"
#include "planner/manifest/sources_base.hpp"

namespace space::planner {
namespace {

[[noreturn]] void throw_not_pinned(const std::string& what) {
  throw Error("not_pinned", fmt::format("{} is not pinned in {}", what, kLockFileName),
              fmt::format("run `space init`, and commit {}", kLockFileName));
}

class LockedSources final : public PinnedSources {
 public:
  explicit LockedSources(const fs::path& fleet) : PinnedSources(fleet, GitReach::kNetwork) {
    try {
      lock_ = LockFile::read(folder());
    } catch (const Error& error) {
      unreadable_ = error;
    }
  }

 private:
  std::string commit_of(const std::string& /*module*/, const GitSource& source) override {
    if (!lock() || !lock_->commits.contains(source)) throw_not_pinned(source.text());
    return lock_->commits.at(source);
  }

  std::optional<std::string> digest_of(const std::string& /*resource*/, const std::string& tagged) override {
    if (!lock()) return std::nullopt;
    if (!lock_->digests.contains(tagged)) throw_not_pinned(tagged);
    return lock_->digests.at(tagged);
  }

  // What is wrong with the file is reported at the lines that need it.
  const std::optional<LockFile>& lock() const {
    if (unreadable_) throw Error(*unreadable_);
    return lock_;
  }

  std::optional<LockFile> lock_;
  std::optional<Error> unreadable_;
};

}  // namespace

std::unique_ptr<OutsideSources> locked_sources(const fs::path& fleet) { return std::make_unique<LockedSources>(fleet); }

}  // namespace space::planner
