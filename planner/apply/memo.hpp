#pragma once

#include <map>
#include <string>

#include "support/base/codec.hpp"

namespace space::planner {

// What a goal was made from. The node keeps it unread, so that an import can rebuild the record.
struct Memo {
  static constexpr int kVersion = 1;

  int version = kVersion;
  Json attributes;                          // with markers, so no sensitive value
  std::map<std::string, std::string> uses;  // ids, by the address that each had then
  SPACE_FIELDS(version, attributes, uses)
};

}  // namespace space::planner
