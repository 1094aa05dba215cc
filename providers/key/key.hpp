#pragma once

#include <memory>
#include <string_view>

#include "agent/wire/shelves.hpp"
#include "providers/sdk/provider.hpp"

namespace space::providers {

constexpr std::string_view kKeyKind = "key";

std::unique_ptr<Provider> key_provider();

wire::KeySpec key_of(const Json& attributes);

}  // namespace space::providers
