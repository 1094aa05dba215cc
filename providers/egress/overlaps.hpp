#pragma once

#include <span>

#include "providers/sdk/reading.hpp"
#include "support/policy/policy.hpp"

// What is wrong, or likely not meant, in rules that meet. Each is reported at `place`.
namespace space::providers {

void report_conflicts(std::span<const policy::Policy> policies, Span place, Reading& reading);

// Of a `deny` that closes less, or more, than it seems to.
void warn_of_denials(const policy::Policy& denying, const policy::Policy& allowing, Span place, Reading& reading);

}  // namespace space::providers
