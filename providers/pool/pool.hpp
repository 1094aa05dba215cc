#pragma once

#include <memory>

#include "providers/sdk/provider.hpp"

namespace space::providers {

std::unique_ptr<Provider> pool_provider();

}  // namespace space::providers
