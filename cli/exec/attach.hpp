#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "guest/protocol/messages.hpp"

// What `space exec` and `space shell` share.
namespace space::cli {

struct ProcessOptions {
  std::string sandbox;
  std::string user;
  std::string workdir;
  std::vector<std::string> env;

  void declare(Command& command);
  // Throws "bad_usage".
  guest::Start start(std::vector<std::string> argv, bool terminal) const;
};

// Runs a process in a sandbox with this program's stdin, stdout and stderr, and returns its exit code.
// A signal or a closed stdout ends its whole tree, and gives 128 plus the signal's number.
int run_attached(const std::string& address_or_id, const guest::Start& start);

}  // namespace space::cli
