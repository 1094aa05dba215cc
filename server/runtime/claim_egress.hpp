#pragma once

#include "agent/wire/claims.hpp"
#include "support/base/json.hpp"

// A caller's narrowing of egress, in the API's form: the schema `Egress`.
namespace space::server {

// Throws "bad_request" for a host or a path that is malformed.
wire::Narrowing narrowing_of(const Json& egress);
Json egress_json(const wire::Narrowing& narrowing);

}  // namespace space::server
