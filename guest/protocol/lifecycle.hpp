#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "guest/protocol/messages.hpp"

// The agent's own calls, for a claim, a disk snapshot and an idle sandbox.
namespace space::guest {

// Takes the place of the last one.
struct Assign {
  static constexpr std::string_view kOperation = "assign";
  using Reply = Done;
  SetClock clock;
  std::string hostname;          // empty to keep it
  std::vector<std::string> env;  // NAME=VALUE, for each service that starts from now on
  SPACE_FIELDS(clock, hostname, env)
};

constexpr uint32_t kMaxFreezeMs = 60'000;

struct FreezeState {
  bool frozen = false;  // if not, it is still flushing: ask again
  SPACE_FIELDS(frozen)
};

// Flushes the root file system and freezes it. It thaws by itself `limit_ms` after that. Fails with "freeze_failed",
// or with "busy" while another id holds it.
struct Freeze {
  static constexpr std::string_view kOperation = "freeze";
  using Reply = FreezeState;
  std::string id;
  uint32_t limit_ms = 0;
  uint32_t wait_ms = 0;
  SPACE_FIELDS(id, limit_ms, wait_ms)
};

struct Thawed {
  bool held = false;        // it was frozen from the reply to Freeze until this call
  uint64_t stopped_us = 0;  // for how long writers had to wait, by the guest's clock
  SPACE_FIELDS(held, stopped_us)
};

// Also calls off a freeze that is still flushing.
struct Thaw {
  static constexpr std::string_view kOperation = "thaw";
  using Reply = Thawed;
  std::string id;
  SPACE_FIELDS(id)
};

// Services and the agent's own tasks are in none of the counts.
struct Activity {
  uint32_t commands = 0;  // that run
  uint32_t connections = 0;
  uint32_t transfers = 0;  // copies, file operations and watches
  uint64_t changes = 0;    // grows as any of those begins or is released
  uint64_t work_us = 0;    // the processor time of all commands and services so far
  SPACE_FIELDS(commands, connections, transfers, changes, work_us)
};

struct AskActivity {
  static constexpr std::string_view kOperation = "activity";
  using Reply = Activity;
};

}  // namespace space::guest
