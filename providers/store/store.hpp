#pragma once

#include <memory>
#include <string_view>

#include "agent/wire/shelves.hpp"
#include "providers/sdk/provider.hpp"

namespace space::providers {

constexpr std::string_view kStoreKind = "store";

std::unique_ptr<Provider> store_provider();

// Without its installation, which only an apply knows.
wire::StoreSpec store_of(const Json& attributes);

}  // namespace space::providers
