#pragma once

#include <string_view>

namespace space::gateway {

// Makes this process the gateway of a fleet. The agent starts it as root, with the descriptors of control.hpp, and it
// gives up its privileges at once. Returns when it has neither a VM nor an agent.
void run(std::string_view fleet);

}  // namespace space::gateway
