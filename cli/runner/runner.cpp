#include "cli/runner/runner.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "cli/runner/annotation.hpp"
#include "cli/runner/defuser.hpp"
#include "cli/runner/streams.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"
#include "support/base/guarded.hpp"
#include "support/base/log.hpp"

namespace space::cli {
namespace {

struct Runner {
  fs::path workspace;
  bool reads_stdout = reaches_runner(STDOUT_FILENO);
  bool reads_stderr = reaches_runner(STDERR_FILENO);
  bool one_stream = stdout_is_stderr();
  Guarded<Defuser> out;
  Guarded<Defuser> err;

  bool reads(int fd) const { return fd == STDOUT_FILENO ? reads_stdout : reads_stderr; }
  Guarded<Defuser>& defuser(int fd) { return fd == STDOUT_FILENO && !one_stream ? out : err; }
};

// Set before any thread starts, and never destroyed, because threads may still print while the process exits.
Runner* runner = nullptr;

void write_quietly(int fd, std::string_view text) {
  try {
    write_all(fd, text);
  } catch (const Error&) {
    // Ignored: with the runner gone, there is nobody to tell.
  }
}

}  // namespace

RunnerGuard::RunnerGuard() {
  const char* actions = std::getenv("GITHUB_ACTIONS");
  if (actions == nullptr || std::string_view(actions) != "true") return;
  const char* workspace = std::getenv("GITHUB_WORKSPACE");
  std::error_code ignored;
  runner = new Runner{.workspace = workspace != nullptr ? fs::path(workspace) : fs::current_path(ignored)};
  log::filter_entries([](std::string_view entry) { return Defuser().defuse(entry); });
}

RunnerGuard::~RunnerGuard() {
  if (runner == nullptr) return;
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (runner->defuser(fd).copy().is_half_way()) write_quietly(fd, safe_for_runner(fd, "\n"));
  }
}

std::string safe_for_runner(int fd, std::string_view bytes) {
  return runner != nullptr && runner->reads(fd) ? runner->defuser(fd).lock()->defuse(bytes) : std::string(bytes);
}

void annotate(std::span<const Diagnostic> diagnostics) {
  if (runner == nullptr || diagnostics.empty()) return;
  std::string text = runner->err.lock()->end_line();
  for (const Diagnostic& diagnostic : diagnostics) text += annotation_of(diagnostic, runner->workspace) + '\n';
  write_quietly(STDERR_FILENO, text);
}

void annotate(Severity severity, std::string_view cause, std::string_view help) {
  const Diagnostic diagnostic{.severity = severity, .cause = std::string(cause), .help = std::string(help)};
  annotate({&diagnostic, 1});
}

}  // namespace space::cli
