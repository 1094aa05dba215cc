#pragma once

#include <string>

#include "agent/wire/operator.hpp"

namespace space::planner {

// The operator's terms on the two sides of a plan: those in force, and those that its apply puts in force.
struct Operators {
  wire::Operator before;
  wire::Operator after;
};

// A value that the operator's file gains or loses. A changed one is lost, and another gained.
struct OperatorChange {
  std::string setting;  // such as "deny" or "credentials.github.hosts"
  std::string value;
  bool added = false;
  bool widens = false;  // for any fleet of the installation
  SPACE_FIELDS(setting, value, added, widens)
};

}  // namespace space::planner
