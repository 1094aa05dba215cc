#pragma once

#include <stop_token>

#include "agent/wire/credentials.hpp"
#include "agent/wire/operator.hpp"
#include "support/base/secret.hpp"

namespace space::agent {

// Reads one field of a secret in HashiCorp Vault's key-value engine, of version 1 or 2. It blocks, and any thread may
// call it. The caller has asked wire::why_vault_forbidden(). No error holds the token or a value.
//
// Throws "vault_refused" where Vault has said no (the secret or field is gone, or the token may not read it) or the
// value is unfit, so that an earlier value should be dropped. Any other error says nothing about the value.
Secret read_from_vault(const wire::VaultServer& server, const wire::VaultSource& source, std::stop_token stop = {});

}  // namespace space::agent
