#include "planner/manifest/git_scratch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kComplaintBytes = 4096;
constexpr size_t kComplaintLines = 4;

// Set when we are run from a hook. They would lead git to the user's own repository.
constexpr std::array kRepositoryVariables{"GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                          "GIT_COMMON_DIR",
                                          "GIT_GRAFT_FILE",
                                          "GIT_INDEX_FILE",
                                          "GIT_NAMESPACE",
                                          "GIT_OBJECT_DIRECTORY",
                                          "GIT_QUARANTINE_PATH",
                                          "GIT_SHALLOW_FILE",
                                          "GIT_WORK_TREE"};

// With an unpack limit of 1 a download stays one file, which the limit on a file's size then bounds.
constexpr std::array kSettings{"core.hooksPath=/dev/null", "fetch.unpackLimit=1", "gc.auto=0",
                               "maintenance.auto=false",   "fetch.uriProtocols=", "transfer.bundleURI=false"};

std::map<std::string, std::string> environment(const fs::path& repository, GitReach reach) {
  std::map<std::string, std::string> variables{
      {"GIT_DIR", repository},
      {"GIT_ALLOW_PROTOCOL", reach == GitReach::kNetwork ? "https:http:ssh:git" : "https:http:ssh:git:file"},
      {"GIT_ALLOC_LIMIT", std::to_string(kLargestGitDownload.count())},
      {"GIT_NO_REPLACE_OBJECTS", "1"},
      {"GIT_TERMINAL_PROMPT", "0"},
      {"GCM_INTERACTIVE", "never"},
      {"SSH_ASKPASS", ""},
      {"SSH_ASKPASS_REQUIRE", "never"},
      {"LC_ALL", "C"}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    // Traces would put headers into our messages.
    if (equals == std::string_view::npos || text.starts_with("GIT_TRACE") || text.starts_with("GIT_CURL_VERBOSE="))
      continue;
    variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  for (const char* name : kRepositoryVariables) variables.erase(name);
  return variables;
}

// The user's configuration may have rewritten the URL to one with a token.
std::string without_login(std::string line) {
  for (size_t start = 0; (start = line.find("://", start)) != std::string::npos;) {
    start += 3;
    const size_t at = line.rfind('@', line.find_first_of("/ ", start));
    if (at != std::string::npos && at >= start) line.erase(start, at + 1 - start);
  }
  return line;
}

// Git's own words. A server's are left out, since a pull request chooses the server and reads the message.
std::string complaint_in(const fs::path& file) {
  const Fd log = Fd::open(file, O_RDONLY);
  lseek(log.get(), -static_cast<off_t>(std::min<uintmax_t>(fs::file_size(file), kComplaintBytes)), SEEK_END);
  std::string text(kComplaintBytes, '\0');
  text.resize(read_some(log.get(), text));
  auto lines = split(text, '\n');
  if (text.size() == kComplaintBytes) lines.erase(lines.begin());
  std::vector<std::string> kept;
  for (const std::string_view line : lines) {
    if (trim(line).empty() || line.starts_with("remote:") || line.starts_with("hint:")) continue;
    kept.push_back(printable(without_login(std::string(trim(line.substr(line.starts_with("fatal:") ? 6 : 0))))));
    if (line.starts_with("fatal:") || kept.size() == kComplaintLines) break;
  }
  return kept.empty() ? "git failed" : join(kept, "; ");
}

bool holds_file_of(const fs::path& folder, Bytes size) {
  return std::ranges::any_of(fs::recursive_directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return entry.is_regular_file() && entry.file_size() >= size.count();
  });
}

}  // namespace

GitScratch::GitScratch(const fs::path& parent, GitReach reach, std::string_view object_format)
    : folder_(parent), reach_(reach) {
  if (!find_program("git")) throw Error("missing_program", "a module from git needs the git program", "install git");
  run({"init", "--quiet", "--bare", "--template=", fmt::format("--object-format={}", object_format)});
}

fs::path GitScratch::run(const std::vector<std::string>& arguments, std::string_view input, Bytes largest_file) const {
  write_file(folder() / "input", input);
  const Fd in = Fd::open(folder() / "input", O_RDONLY);
  const Fd out = Fd::open(folder() / "output", O_WRONLY | O_CREAT | O_TRUNC);
  const Fd err = Fd::open(folder() / "errors", O_WRONLY | O_CREAT | O_TRUNC);
  const rlimit file_limit{largest_file.count(), largest_file.count()};
  const rlimit no_core{0, 0};
  Spawn spawn{.argv = {"git"},
              .env = environment(folder() / "repository", reach_),
              .inherit_env = false,
              .cwd = folder(),
              .in = in.get(),
              .out = out.get(),
              .err = err.get(),
              .own_session = true,
              .before_exec = [&] {
                // A hard limit that is lower already stays.
                setrlimit(RLIMIT_FSIZE, &file_limit);
                return setrlimit(RLIMIT_CORE, &no_core) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0;
              }};
  for (const char* setting : kSettings) spawn.argv.insert(spawn.argv.end(), {"-c", setting});
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());

  Process git = Process::spawn(spawn);
  const std::optional<int> exit_code = git.wait(deadline_);
  if (!exit_code) {
    ::kill(-git.pid(), SIGKILL);
    git.kill();
    throw Error("timeout", "git did not finish within " + format_duration(kGitTimeLimit), "try again later");
  }
  if (*exit_code == 0) return folder() / "output";
  if (holds_file_of(folder(), largest_file)) {
    throw Error("too_large", "the repository is too large: what git reads of it passes " + largest_file.text(),
                "keep modules in a repository of their own");
  }
  throw Error("git_failed", complaint_in(folder() / "errors"),
              "check the URL, and that `git ls-remote URL` works without a prompt");
}

}  // namespace space::planner
