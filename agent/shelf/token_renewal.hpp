#pragma once

#include <thread>

#include "agent/shelf/services.hpp"
#include "support/keys/vault_transit.hpp"

namespace space::agent {

keys::VaultLogin vault_login(const wire::Operator& terms);

// Renews the operator's token each time a third of its life has passed, until the thread is dropped.
std::jthread renew_vault_token(OperatorTerms terms);

}  // namespace space::agent
