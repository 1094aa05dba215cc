#pragma once

#include <string>

#include "cli/command.hpp"
#include "planner/apply/apply.hpp"

// What `space apply` and `space destroy` share.
namespace space::cli {

struct ApplyOptions {
  std::string path = ".";
  bool destroy = false;
  bool auto_approve = false;
  bool no_refresh = false;
  int parallelism = planner::kDefaultParallelism;
  std::string lock_timeout = "0s";
};

// All but `destroy`.
void declare_apply_options(Command& command, ApplyOptions& options);

// Locks, plans, asks and applies. Returns the exit code.
int apply_fleet(const ApplyOptions& options);

}  // namespace space::cli
