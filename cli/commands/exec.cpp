#include <memory>

#include "cli/command.hpp"
#include "cli/exec/attach.hpp"
#include "support/base/error.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

struct ExecOptions {
  ProcessOptions process;
  std::optional<std::string> timeout;
  bool tty = false;
  std::vector<std::string> argv;
};

int exec(const ExecOptions& options) {
  if (options.argv.empty()) {
    throw Error("bad_usage", "there is no command to run", "put it after --, as in: space exec sandbox.dev -- ls -l");
  }
  guest::Start start = options.process.start(options.argv, options.tty);
  if (options.timeout) start.timeout_ms = parse_duration(*options.timeout).count();
  return run_attached(options.process.sandbox, start);
}

}  // namespace

void add_exec(Command& root) {
  const auto options = std::make_shared<ExecOptions>();
  Command command = root.subcommand("exec", "Run a command in a sandbox");
  options->process.declare(command);
  command.option("--timeout", options->timeout, "End it and all that it started after this long, such as 30s")
      .flag("--tty", options->tty, "Give it a terminal")
      .trailing("COMMAND", options->argv, "The program and its arguments; no shell reads them")
      .action([options] { return exec(*options); });
}

}  // namespace space::cli
