#pragma once

#include <cstdint>
#include <functional>

#include "support/base/fd.hpp"

namespace space::agent {

// These run `action` on a thread of its own, so that no thread of the agent is ever left in a guest's namespace.
// Sockets that it opens stay in the namespace, and what it throws is thrown here.
void inside_namespace(int netns, const std::function<void()>& action);
Fd inside_new_namespace(const std::function<void()>& action);

// Tells apart the namespaces that exist at one time.
uint64_t namespace_number(int netns);

}  // namespace space::agent
