#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/wire/operator.hpp"
#include "support/base/codec.hpp"
#include "support/base/secret.hpp"
#include "support/policy/credential.hpp"
#include "support/policy/policy.hpp"

// What an agent gives a gateway to enforce.
namespace space::wire {

// A credential, with the value that is nearest to one VM.
struct Grant {
  policy::Credential use;
  SecretField value;  // empty if it has none
  // For a value under a customer's key: the seconds for which a gateway uses it with no word from an agent. Else 0.
  int64_t lapses_after = 0;
  SPACE_FIELDS(use, value, lapses_after)
  bool operator==(const Grant&) const = default;
};

// All that a gateway enforces for one VM.
struct Terms {
  std::string address;                   // of its sandbox, pool or template, for the logs
  std::vector<policy::Policy> policies;  // the operator's among them; with none, no network
  std::vector<Grant> grants;             // one for each credential that the policies name
  std::string sandbox_id;                // for the logs, where that is not the VM's own: a claim's
  SPACE_FIELDS(address, policies, grants, sandbox_id)
  bool operator==(const Terms&) const = default;
};

// What holds for all the VMs of a gateway.
struct Settings {
  std::string certificate;  // PEM: the node's intermediate authority, then whatever else a client needs of its chain
  SecretField key;
  std::optional<CompanyProxy> proxy;
  SPACE_FIELDS(certificate, key, proxy)
  bool operator==(const Settings&) const = default;
};

}  // namespace space::wire
