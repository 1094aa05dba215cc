#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "agent/wire/credentials.hpp"
#include "agent/wire/operator.hpp"
#include "agent/wire/recipe.hpp"
#include "agent/wire/terms.hpp"

// Works out what one VM may do. No I/O.
namespace space::agent {

// Whose VM it is. A template's build has neither a pool nor a sandbox.
struct Holder {
  std::string fleet;
  std::string address;
  std::string pool;  // these two are ids
  std::string sandbox;
};

// A fleet's credential, as its node knows it.
struct KnownCredential {
  wire::CredentialSpec spec;
  Secret from_vault;  // empty until it has been read
};

// The installation's values, for lookup.
class ValueIndex {
 public:
  ValueIndex() = default;
  explicit ValueIndex(const std::vector<wire::CredentialValue>& values);

  // Nothing if that scope says nothing, and an empty secret if it has revoked the credential.
  std::optional<Secret> find(wire::Scope scope, const std::string& fleet, const std::string& holder,
                             const std::string& name) const;

 private:
  std::map<std::tuple<wire::Scope, std::string, std::string, std::string>, Secret> values_;
};

struct Entitlement {
  std::vector<policy::Policy> declared;  // as its fleet has them
  wire::Terms terms;                     // held to the operator's, and with the values
  wire::Environment placeholders;
};

// `credentials` are those of the holder's fleet, by address.
Entitlement entitle(const Holder& holder, std::vector<policy::Policy> policies,
                    const std::map<std::string, KnownCredential>& credentials, const ValueIndex& values,
                    const wire::Operator& operator_terms);

}  // namespace space::agent
