#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "agent/wire/goals.hpp"
#include "support/base/codec.hpp"

namespace space::agent {

// All that a node keeps about one resource. It is on the disk before anything is made, and stays as a tombstone after.
struct Record {
  std::string fleet;
  wire::Goal goal;        // the last one accepted, without its secrets
  int64_t accepted = 0;   // when, in seconds since 1970
  bool finished = false;  // the attempt at it has ended, well or not
  std::optional<wire::Failure> failure;
  Json facts;                                    // what the resource has made, in a form of its own
  std::map<std::string, std::string> sensitive;  // the variables whose values the goal holds anyway, for redacting
  bool fleeting = false;                         // as its Kind
  SPACE_FIELDS(fleet, goal, accepted, finished, failure, facts, sensitive, fleeting)

  bool is_tombstone() const { return goal.absent && finished && !failure; }
};

}  // namespace space::agent
