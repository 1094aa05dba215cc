#pragma once

#include "planner/manifest/value_store.hpp"
#include "support/base/diagnostic.hpp"

// Keeps sensitive values out of messages.
namespace space::planner {

// Whether a variable's declaration says so, or seems to try to: a mistake in it must not show the default.
bool is_declared_sensitive(const Value& declaration);

// No message shows a line on which a part of this value starts.
void conceal(const Value& value, Diagnostics& diagnostics);

}  // namespace space::planner
