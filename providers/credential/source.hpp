#pragma once

#include <string>

#include "providers/sdk/schema.hpp"

// Where a secret comes from. Its canonical form is {"env"}, {"file"} or {"vault", "field", "refresh"}.
namespace space::providers {

// Of a credential. A file's path is absolute, starts with "~/", or leads from the fleet's folder.
Type credential_source();
// The same without Vault.
Type local_source();
// The time between two visits to a service, for the key of that name.
Type interval(const std::string& name);

// "env GITHUB_TOKEN", "file /run/secrets/github" or "vault secret/ci/github#token". Empty for null.
std::string describe_source(const Json& source);

}  // namespace space::providers
