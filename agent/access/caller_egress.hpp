#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/wire/claims.hpp"
#include "agent/wire/terms.hpp"

// How the caller of a claimed sandbox narrows its pool's egress. No I/O.
namespace space::agent {

// Leaves of each rule what the caller keeps, going the same way and with the same credential, and adds its denials.
void hold_to(const wire::Narrowing& kept, wire::Terms& terms);

// A host, port, method or path that the caller's `allow` names and that these policies do not give, as a sentence.
std::optional<std::string> why_beyond(const wire::Narrowing& kept, const std::vector<policy::Policy>& pools);

}  // namespace space::agent
