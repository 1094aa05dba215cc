#pragma once

#include <vector>

#include "support/policy/policy.hpp"

namespace space::agent {

// `had`, less what `now` does not allow. It errs only by allowing less: of two rules that differ in their credential,
// say, nothing is left.
std::vector<policy::Policy> narrowed(std::vector<policy::Policy> had, const std::vector<policy::Policy>& now);

}  // namespace space::agent
