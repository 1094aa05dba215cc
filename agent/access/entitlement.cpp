#include "agent/access/entitlement.hpp"

#include <algorithm>

namespace space::agent {
namespace {

using wire::Scope;

// Added to a credential's name in a rule that may not have its value.
constexpr const char* kWithheld = " (withheld by the operator)";

struct Found {
  Secret value;
  const wire::SharedCredential* shared = nullptr;  // if it is the installation's
};

Found nearest_value(const Holder& holder, const KnownCredential& credential, const ValueIndex& values,
                    const wire::Operator& terms) {
  const std::string& name = credential.spec.use.name;
  std::optional<Secret> own;
  if (!holder.sandbox.empty()) own = values.find(Scope::kSandbox, holder.fleet, holder.sandbox, name);
  if (!own && !holder.pool.empty()) own = values.find(Scope::kPool, holder.fleet, holder.pool, name);
  if (!own) own = values.find(Scope::kFleet, holder.fleet, "", name);
  if (own) return {*own};
  // While Vault gives nothing, requests fail: they must not go out under the installation's name instead.
  if (const auto& vault = credential.spec.vault) {
    return {wire::why_vault_forbidden(terms, holder.fleet, vault->path) ? Secret() : credential.from_vault};
  }
  const auto shared = wire::shared_name_of(terms, holder.fleet, name);
  if (!shared) return {};
  return {values.find(Scope::kInstallation, "", "", *shared).value_or(Secret()), &terms.credentials.at(*shared)};
}

bool is_within(const policy::HostPattern& host, const std::vector<policy::HostPattern>& bounds) {
  const std::vector<std::string> wider = policy::wildcards_over(host.text());
  return std::ranges::any_of(bounds, [&](const policy::HostPattern& bound) {
    return bound == host || std::ranges::find(wider, bound.text()) != wider.end();
  });
}

// Whether the fleet chooses which server answers to this name, or who vouches for it.
bool is_diverted(const policy::HostPattern& host, const std::vector<policy::Policy>& policies) {
  return std::ranges::any_of(policies, [&](const policy::Policy& policy) {
    return std::ranges::any_of(policy.allow, [&](const policy::Rule& rule) {
      return (!rule.upstream.empty() || !rule.ca.empty()) && rule.host.overlaps(host);
    });
  });
}

std::vector<policy::Policy> permitted(std::vector<policy::Policy> policies, const std::string& fleet,
                                      const wire::Operator& terms) {
  for (policy::Policy& policy : policies) {
    std::erase_if(policy.allow,
                  [&](const policy::Rule& rule) { return wire::why_forbidden(terms, fleet, rule).has_value(); });
  }
  const policy::Policy& own = terms.policy;
  if (!policies.empty() && (!own.deny.empty() || own.limits != policy::Limits())) {
    policies.push_back({.name = own.name.empty() ? "the operator" : own.name, .deny = own.deny, .limits = own.limits});
  }
  return policies;
}

}  // namespace

ValueIndex::ValueIndex(const std::vector<wire::CredentialValue>& values) {
  for (const wire::CredentialValue& entry : values) {
    values_[{entry.scope, entry.fleet, entry.holder, entry.name}] = entry.value ? entry.value->secret : Secret();
  }
}

std::optional<Secret> ValueIndex::find(Scope scope, const std::string& fleet, const std::string& holder,
                                       const std::string& name) const {
  const auto found = values_.find({scope, fleet, holder, name});
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

Entitlement entitle(const Holder& holder, std::vector<policy::Policy> policies,
                    const std::map<std::string, KnownCredential>& credentials, const ValueIndex& values,
                    const wire::Operator& operator_terms) {
  Entitlement made{.terms = {.address = holder.address, .policies = permitted(policies, holder.fleet, operator_terms)}};
  made.declared = std::move(policies);
  std::map<std::string, wire::Grant> grants;
  const auto grant_for = [&](policy::Rule& rule) -> wire::Grant {
    const auto known = credentials.find(rule.credential);
    if (known == credentials.end()) return {.use = {.name = rule.credential}};
    const wire::CredentialSpec& spec = known->second.spec;
    if (!spec.placeholder_env.empty()) made.placeholders.emplace(spec.placeholder_env, spec.use.placeholder);
    const Found found = nearest_value(holder, known->second, values, operator_terms);
    if (found.shared == nullptr ||
        (is_within(rule.host, found.shared->hosts) && found.shared->may_be_sent(rule.as, spec.use) &&
         !(operator_terms.shared && is_diverted(rule.host, made.terms.policies)))) {
      return {.use = spec.use, .value = {found.value}};
    }
    rule.credential += kWithheld;
    return {.use = {.name = rule.credential}};
  };
  for (policy::Policy& policy : made.terms.policies) {
    for (policy::Rule& rule : policy.allow) {
      if (rule.credential.empty()) continue;
      wire::Grant grant = grant_for(rule);
      grants.try_emplace(rule.credential, std::move(grant));
    }
  }
  for (auto& [name, grant] : grants) made.terms.grants.push_back(std::move(grant));
  return made;
}

}  // namespace space::agent
