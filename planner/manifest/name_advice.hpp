#pragma once

#include <map>
#include <string>
#include <string_view>

#include "planner/manifest/declarations.hpp"

namespace space::planner {

// Says what to do about a name that a section does not have.
class NameAdvice {
 public:
  std::string on(std::string_view name, const Section& section);

 private:
  std::map<std::pair<const Section*, std::string>, std::string> given_;
  size_t spellings_compared_ = 0;
};

}  // namespace space::planner
