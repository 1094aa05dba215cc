#pragma once

#include <functional>
#include <optional>

#include "agent/wire/goals.hpp"

namespace space::agent {

// Runs the action, and returns what it threw, made printable.
std::optional<wire::Failure> failure_of(const std::function<void()>& action);

}  // namespace space::agent
