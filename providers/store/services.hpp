#pragma once

#include <string>
#include <vector>

#include "providers/sdk/schema.hpp"

// What stores and keys share.
namespace space::providers {

// The keys `ca` and `profile` of a service that speaks as AWS does.
std::vector<Field> aws_fields();

// Reports a body that has none or several of these keys. Else it notes that one's place as "service", and is true.
bool has_one_service(const Value& body, const std::vector<std::string>& services, const std::string& example,
                     Reading& reading);

}  // namespace space::providers
