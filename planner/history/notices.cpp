#include "planner/history/notices.hpp"

#include <fmt/core.h>

namespace space::planner {
namespace {

std::optional<Notice> new_fleet(const Plan& plan) {
  const FleetState& state = *plan.state;
  if (!state.records.empty() || !(state.revision == 0 ? plan.has_changes() : !plan.changes.empty()))
    return std::nullopt;
  return Notice{"new_fleet",
                fmt::format("this plan would create the fleet {}, {}.", state.fleet,
                            state.revision == 0 ? "which this installation does not have" : "which holds nothing now")};
}

std::string folder_text(const Origin& origin) {
  if (!origin.place.empty()) return fmt::format("the folder {}, outside any repository", origin.folder);
  return origin.folder == "." ? "the top of the repository" : "the folder " + origin.folder;
}

std::optional<Notice> other_folder(const Origin& origin, const std::optional<Origin>& last) {
  if (!last || (last->folder == origin.folder && last->place == origin.place)) return std::nullopt;
  const std::string here = folder_text(origin);
  const std::string there = folder_text(*last);
  return Notice{"other_folder",
                fmt::format("this plan comes from another folder than the last apply did: from {}, and that from {}.",
                            here, here == there ? "another of that name" : there)};
}

std::optional<Notice> behind(const Origin& origin, const Precedent& precedent, const Ancestry& ancestry) {
  if (precedent.commit.empty()) return std::nullopt;
  const std::optional<bool> contains = ancestry(origin.commit, precedent.commit);
  if (contains.value_or(false)) return std::nullopt;
  const std::string last = fmt::format("the last applied commit, {} (revision {})", short_commit(precedent.commit),
                                       precedent.commit_revision);
  if (contains) {
    return Notice{"behind", fmt::format("commit {} is behind {}, so this plan could bring back access that was "
                                        "revoked. Merge or rebase first.",
                                        short_commit(origin.commit), last)};
  }
  return Notice{"maybe_behind",
                fmt::format("there is no telling whether this plan is behind {}: {}.", last,
                            origin.commit.empty() ? "git gives no commit for this folder"
                                                  : "the clone is shallow. Run `git fetch --unshallow`")};
}

}  // namespace

std::vector<Notice> notices_for(const Plan& plan, const Origin& origin, const Precedent& precedent,
                                const Ancestry& ancestry) {
  std::vector<Notice> notices;
  for (const auto& notice :
       {new_fleet(plan), other_folder(origin, precedent.last), behind(origin, precedent, ancestry)}) {
    if (notice) notices.push_back(*notice);
  }
  return notices;
}

}  // namespace space::planner
