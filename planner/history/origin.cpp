#include "planner/history/origin.hpp"

#include <algorithm>

#include "planner/manifest/fleet_path.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {
namespace {

constexpr size_t kShortCommitDigits = 7;

// A path that leads nowhere is the loader's to report.
fs::path folder_of(const fs::path& fleet) {
  check_fleet_path(fleet);
  std::error_code missing;
  return fs::canonical(fs::is_directory(fleet, missing) ? fleet : fs::absolute(fleet, missing).parent_path(), missing);
}

}  // namespace

std::string short_commit(const std::string& commit) { return printable(commit.substr(0, kShortCommitDigits)); }

std::string Origin::commit_text() const { return short_commit(commit) + (dirty.value_or(false) ? " (dirty)" : ""); }

Checkout::Checkout(const fs::path& fleet) : folder_(folder_of(fleet)), root_(folder_) {
  const auto repository = repository_of(folder_);
  if (!repository) return;
  root_ = *repository;
  git_.emplace(root_);
  head_ = std::async(std::launch::async, &Git::head, *git_);
  status_ = std::async(std::launch::async, &Git::status, *git_);
}

Origin Checkout::origin_of(const Manifest& manifest) const {
  if (!git_) return {.folder = printable(folder_.filename().string()), .place = crypto::digest_of(folder_.string())};
  Origin origin{.folder = printable(folder_.lexically_relative(root_).string())};
  const auto& head = head_.get();
  if (!head) return origin;
  origin.commit = head->id;
  origin.commit_author = head->author;
  origin.subject = head->subject;
  if (const auto& status = status_.get()) origin.dirty = is_dirty(*status, manifest);
  return origin;
}

std::optional<bool> Checkout::contains(const std::string& commit, const std::string& ancestor) const {
  return git_ ? git_->contains(commit, ancestor) : std::nullopt;
}

// A pipeline leaves saved plans and reports in its checkout, and those change no fleet.
bool Checkout::is_dirty(const GitStatus& status, const Manifest& manifest) const {
  const auto is_yaml = [](const std::string& path) { return path.ends_with(".yaml") || path.ends_with(".yml"); };
  if (status.modified || std::ranges::any_of(status.untracked, is_yaml)) return true;
  const auto is_untracked = [&](const providers::Upload& upload) {
    return std::ranges::binary_search(status.untracked, upload.file.lexically_relative(root_).string());
  };
  return std::ranges::any_of(manifest.resources, [&](const providers::Resource& resource) {
    return std::ranges::any_of(resource.uploads, is_untracked);
  });
}

}  // namespace space::planner
