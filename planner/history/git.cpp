#include "planner/history/git.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "planner/manifest/git_source.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr Duration kTimeLimit = 20s;
constexpr size_t kLongestLabel = 200;

std::string label(std::string_view text) { return printable(text.substr(0, kLongestLabel)); }

std::map<std::string, std::string> environment(const fs::path& root) {
  // Naming both folders overrules core.worktree, and spares the check of their owner. With no protocol allowed, a
  // partial clone cannot fetch what it lacks. Grafts and replacements could fake a commit's history.
  std::map<std::string, std::string> variables{{"GIT_DIR", root / ".git"},      {"GIT_WORK_TREE", root},
                                               {"GIT_ALLOW_PROTOCOL", ""},      {"GIT_NO_LAZY_FETCH", "1"},
                                               {"GIT_NO_REPLACE_OBJECTS", "1"}, {"GIT_GRAFT_FILE", "/dev/null/none"},
                                               {"GIT_OPTIONAL_LOCKS", "0"},     {"LC_ALL", "C"}};
  // The user's own settings say which files are ignored, and how lines end.
  for (const char* name : {"HOME", "XDG_CONFIG_HOME"}) {
    if (const char* value = std::getenv(name)) variables.emplace(name, value);
  }
  return variables;
}

}  // namespace

std::optional<fs::path> repository_of(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::path above = fs::canonical(folder, unreadable); above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git", unreadable)) return above;
  }
  return std::nullopt;
}

// Unlike log, rev-list never starts a program to check a signature.
std::optional<GitCommit> Git::head() const {
  const Finished listed =
      run({"rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%an <%ae>%n%s", "HEAD", "--"});
  const auto lines = split(listed.out, '\n');
  if (listed.exit_code != 0 || lines.size() < 3) return std::nullopt;
  const std::string_view id = split(lines[0], ' ').back();
  if (!is_commit(id)) return std::nullopt;
  return GitCommit{.id = std::string(id), .author = label(lines[1]), .subject = label(lines[2])};
}

std::optional<GitStatus> Git::status() const {
  // Git has no switch for all filters, so each one is emptied by its name.
  const Finished filters = run({"config", "--null", "--name-only", "--get-regexp", "^filter\\."});
  if (filters.exit_code != 0 && filters.exit_code != 1) return std::nullopt;
  std::vector<std::string> arguments;
  for (const std::string_view key : split(filters.out, '\0')) {
    if (key.find('=') != std::string_view::npos) return std::nullopt;  // -c would end the name there
    if (!key.empty()) arguments.insert(arguments.end(), {"-c", fmt::format("{}=", key)});
  }
  // A submodule has a configuration of its own, so only its commit is looked at.
  arguments.insert(arguments.end(), {"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                                     "--ignore-submodules=dirty"});
  const Finished listed = run(arguments);
  if (listed.exit_code != 0) return std::nullopt;

  GitStatus status;
  for (const std::string_view entry : split(listed.out, '\0')) {
    if (entry.starts_with("?? ")) {
      status.untracked.emplace_back(entry.substr(3));
    } else if (!entry.empty()) {
      status.modified = true;
    }
  }
  std::ranges::sort(status.untracked);
  return status;
}

std::optional<bool> Git::contains(const std::string& commit, const std::string& ancestor) const {
  if (!is_commit(commit) || !is_commit(ancestor)) return std::nullopt;
  if (commit == ancestor) return true;
  const int answer = run({"merge-base", "--is-ancestor", ancestor, commit}).exit_code;
  if (answer == 0) return true;
  if (answer == -1) return std::nullopt;
  // A whole history lacks a commit only if it does not contain it. A cut one shows that only the other way round.
  if (trim(run({"rev-parse", "--is-shallow-repository"}).out) == "false") return false;
  if (run({"merge-base", "--is-ancestor", commit, ancestor}).exit_code == 0) return false;
  return std::nullopt;
}

Finished Git::run(const std::vector<std::string>& arguments) const {
  Spawn spawn{.argv = {"git", "--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c",
                       "core.commitGraph=false"},
              .env = environment(root_),
              .inherit_env = false,
              .cwd = root_};
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());
  try {
    return space::run(std::move(spawn), kTimeLimit);
  } catch (const Error&) {
    return {.exit_code = -1};
  }
}

}  // namespace space::planner
