#include "agent/inspection/known_secrets.hpp"

#include <algorithm>
#include <utility>

#include "agent/inspection/injection.hpp"

namespace space::inspection {
namespace {

constexpr ptrdiff_t kValuesOfOneCredential = 5;
constexpr size_t kFormerValues = 64;
constexpr size_t kFormerHosts = 256;

template <typename Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

}  // namespace

void KnownSecrets::learn(const wire::Terms& terms) {
  std::vector<Value> values;
  for (const wire::Grant& grant : terms.grants) {
    if (is_sendable(grant.value.secret.reveal()))
      values.push_back({grant.use.name, {grant.use.user, grant.value.secret}});
  }
  const size_t most_values = values.size() + kFormerValues;
  for (const Value& former : values_) {
    const ptrdiff_t siblings = std::ranges::count(values, former.credential, &Value::credential);
    if (siblings < kValuesOfOneCredential && values.size() < most_values) add_once(values, former);
  }
  if (values != values_) masks_.reset();
  values_ = std::move(values);

  std::vector<policy::HostPattern> hosts;
  for (const policy::Policy& policy : terms.policies) {
    for (const policy::Rule& rule : policy.allow) {
      if (!rule.credential.empty()) add_once(hosts, rule.host);
    }
  }
  const size_t most_hosts = hosts.size() + kFormerHosts;
  for (const policy::HostPattern& former : hosts_) {
    if (hosts.size() < most_hosts) add_once(hosts, former);
  }
  hosts_ = std::move(hosts);
}

bool KnownSecrets::masks_host(std::string_view host) const {
  return !values_.empty() &&
         std::ranges::any_of(hosts_, [&](const policy::HostPattern& pattern) { return pattern.matches(host); });
}

const Masks& KnownSecrets::masks() {
  if (!masks_) {
    std::vector<Login> logins;
    for (const Value& value : values_) add_once(logins, value.login);
    masks_ = std::make_unique<Masks>(logins);
  }
  return *masks_;
}

}  // namespace space::inspection
