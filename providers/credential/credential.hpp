#pragma once

#include <memory>
#include <string_view>

#include "agent/wire/credentials.hpp"
#include "providers/sdk/schema.hpp"

namespace space::providers {

constexpr std::string_view kCredentialKind = "credential";

std::unique_ptr<Provider> credential_provider();

// The keys `header` and `format`.
Type credential_header();
Type credential_format();
// Where `format` is left out.
std::string_view usual_format(std::string_view header);
// A user's name in basic authentication.
Type basic_user();

wire::CredentialSpec credential_of(const Address& address, const Json& attributes);

}  // namespace space::providers
