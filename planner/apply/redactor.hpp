#pragma once

#include <string>
#include <vector>

#include "agent/wire/goals.hpp"
#include "providers/sdk/sensitive.hpp"

namespace space::planner {

// Takes sensitive values out of what a node says, such as the output of a build that failed.
class Redactor {
 public:
  explicit Redactor(const providers::SensitiveValues& values);

  void redact(std::string& text) const;
  void redact(wire::Failure& failure) const;

 private:
  std::vector<std::string> spellings_;
};

}  // namespace space::planner
