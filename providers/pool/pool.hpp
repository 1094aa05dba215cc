#pragma once

#include <memory>

#include "providers/sdk/provider.hpp"

namespace space::providers {

std::unique_ptr<Provider> pool_provider();

// Between these two, demand decides how many members a pool keeps ready.
struct Warm {
  int least = 0;
  int most = 0;
};

Warm warm_of(const Json& attributes);

}  // namespace space::providers
