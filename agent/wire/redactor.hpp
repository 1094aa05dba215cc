#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/wire/goals.hpp"

namespace space::wire {

// The key in a goal's secrets for the sensitive values that its spec holds, by name. A node keeps them out of the
// failure that it logs and records, which later commands show without knowing them.
constexpr std::string_view kSensitiveKey = "sensitive";

// Takes sensitive values out of what a node says, such as the output of a build that failed.
class Redactor {
 public:
  explicit Redactor(const std::map<std::string, std::string>& values);

  void redact(std::string& text) const;
  void redact(Failure& failure) const;

 private:
  std::vector<std::string> spellings_;
};

}  // namespace space::wire
