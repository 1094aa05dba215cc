#pragma once

#include <string>
#include <string_view>

#include "agent/wire/recipe.hpp"
#include "providers/sdk/schema.hpp"

namespace space::providers {

// A template's `services`. In canonical form a `ready` has its `timeout`, in seconds.
Type services();

// Reports a template that has too many, with those of the templates that it is built on.
void check_service_count(const Json& attributes, const Value& body, Reading& reading);

wire::Services services_of(const Json& services);

// Who a command or a service runs as. Throws "bad_user".
std::string user_name(std::string_view text);

}  // namespace space::providers
