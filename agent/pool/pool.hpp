#pragma once

#include <memory>
#include <string>

#include "agent/node/resource.hpp"
#include "agent/sandbox/host.hpp"

namespace space::agent {

// A warm pool: `warm` members that have booted, have run one command and wait paused. It refills by itself.
std::shared_ptr<Resource> make_pool(Host& host, const std::string& fleet, const std::string& id);

}  // namespace space::agent
