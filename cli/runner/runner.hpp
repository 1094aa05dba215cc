#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/base/diagnostic.hpp"

// The runner of GitHub Actions obeys commands that it finds in a step's output. Unless GITHUB_ACTIONS is "true",
// nothing here has any effect. Any thread may call it.
//
// Its `stop-commands` is of no use to us. The runner reads stdout and stderr apart, in no fixed order, so the token
// would have to go into both, and spoil JSON.
namespace space::cli {

// Lives for as long as the program prints. Make it before the working folder changes.
class RunnerGuard {
 public:
  RunnerGuard();
  RunnerGuard(const RunnerGuard&) = delete;
  RunnerGuard& operator=(const RunnerGuard&) = delete;
  ~RunnerGuard();
};

// What to write to stdout or stderr in place of `bytes`. All that the program prints goes through here, in order.
std::string safe_for_runner(int fd, std::string_view bytes);

// Has the runner show each on its line. Returns quietly if stderr is closed.
void annotate(std::span<const Diagnostic> diagnostics);
// One that has no place in a file.
void annotate(Severity severity, std::string_view cause, std::string_view help = {});

}  // namespace space::cli
