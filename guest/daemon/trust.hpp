#pragma once

#include <string>
#include <vector>

// The tasks of guest/protocol/trust.hpp. Both are safe to repeat.
namespace space::guest {

void trust_root(const std::vector<std::string>& arguments);
// Takes back all that trust_root() has written on the disk.
void distrust_root(const std::vector<std::string>& arguments);

}  // namespace space::guest
