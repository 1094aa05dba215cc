#include <memory>

#include "cli/command.hpp"
#include "cli/exec/copy.hpp"
#include "cli/exec/daemon_link.hpp"
#include "cli/terminal.hpp"
#include "support/base/error.hpp"

namespace space::cli {
namespace {

struct CpOptions {
  std::string source;
  std::string target;
  std::string user;
};

int cp(const CpOptions& options) {
  const Location source = Location::parse(options.source);
  const Location target = Location::parse(options.target);
  if (source.sandbox.has_value() == target.sandbox.has_value()) {
    throw Error("bad_usage", source.sandbox ? "both sides are in a sandbox" : "neither side is in a sandbox",
                "write one side as ADDRESS:PATH, and put ./ before a local name that holds a colon");
  }
  if (source.path.empty() || target.path.empty()) {
    throw Error("bad_usage", "the local path is empty", "write . for the current folder");
  }
  const Copy copy{.call = link_to_daemon(source.sandbox ? *source.sandbox : *target.sandbox),
                  .source = source.path,
                  .target = target.path,
                  .user = options.user,
                  .stop = stop_on_signals()};
  if (source.sandbox) {
    copy_out_of_sandbox(copy);
  } else {
    copy_into_sandbox(copy);
  }
  return 0;
}

}  // namespace

void add_cp(Command& root) {
  const auto options = std::make_shared<CpOptions>();
  root.subcommand("cp", "Copy a file or a folder into or out of a sandbox")
      .required("source", options->source, "A local path, or ADDRESS:PATH")
      .required("target", options->target, "The same; an existing folder gets the copy inside it")
      .option("--user", options->user, "Read or write in the sandbox as this user, not as the template's")
      .action([options] { return cp(*options); });
}

}  // namespace space::cli
