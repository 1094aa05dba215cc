#include "agent/wire/operator.hpp"

#include <algorithm>

namespace space::wire {
namespace {

bool names(std::string_view pattern, std::string_view name) {
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
}

bool is_listed(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return names(pattern, name); });
}

bool is_permitted(const Operator& terms, const std::string& fleet, const auto& is_in) {
  return !terms.shared || std::ranges::any_of(terms.fleets, [&](const auto& entry) {
    return names(entry.first, fleet) && is_in(entry.second);
  });
}

}  // namespace

bool SharedCredential::may_be_sent(policy::CredentialForm form, const policy::Credential& use) const {
  return std::ranges::count(as, form) != 0 &&
         (form != policy::CredentialForm::kHeader || (use.header == header && use.format == format));
}

bool denies_upstream(const Operator& terms, std::string_view upstream) {
  if (upstream.empty() || terms.policy.deny.empty()) return false;
  const policy::Upstream target = policy::Upstream::parse(upstream);
  const auto address = policy::IpAddress::parse(target.host);
  return std::ranges::any_of(terms.policy.deny, [&](const policy::Rule& deny) {
    if (!deny.ports.empty() && std::ranges::count(deny.ports, target.port) == 0) return false;
    if (!address) return !deny.host.empty() && deny.host.matches(target.host);
    return deny.range && (deny.range->contains(*address) || deny.range->contains(policy::destination_of(*address)));
  });
}

std::optional<std::string> why_forbidden(const Operator& terms, const std::string& fleet, const policy::Rule& allow) {
  if (denies_upstream(terms, allow.upstream)) {
    return "may not use the upstream " + allow.upstream + ", which the operator denies to all";
  }
  const auto has_upstream = [&](const Permits& permits) { return is_listed(permits.upstreams, allow.upstream); };
  if (!allow.upstream.empty() && !is_permitted(terms, fleet, has_upstream)) {
    return "may not use the upstream " + allow.upstream;
  }
  // A public range needs a permit too, since it reaches by address what the operator denies by name.
  const auto has_range = [&](const Permits& permits) {
    return std::ranges::any_of(permits.ranges, [&](const auto& range) { return range.contains(*allow.range); });
  };
  if (allow.range && !is_permitted(terms, fleet, has_range)) return "may not use the range " + allow.range->text();
  return std::nullopt;
}

std::optional<std::string> why_store_forbidden(const Operator& terms, const std::string& fleet,
                                               const StoreSpec& store) {
  const auto has_it = [&](const Permits& permits) { return is_listed(permits.stores, store.permit()); };
  return is_permitted(terms, fleet, has_it) ? std::nullopt : std::optional("may not use the store " + store.permit());
}

std::optional<std::string> why_key_forbidden(const Operator& terms, const std::string& fleet, const KeySpec& key) {
  const auto has_it = [&](const Permits& permits) { return is_listed(permits.keys, key.permit()); };
  return is_permitted(terms, fleet, has_it) ? std::nullopt : std::optional("may not use the key " + key.permit());
}

std::optional<std::string> why_vault_forbidden(const Operator& terms, const std::string& fleet,
                                               const std::string& path) {
  if (is_permitted(terms, fleet, [&](const Permits& permits) { return is_listed(permits.vault_paths, path); })) {
    return std::nullopt;
  }
  return "may not use the Vault path " + path;
}

std::optional<std::string> shared_name_of(const Operator& terms, const std::string& fleet, std::string_view address) {
  const std::string_view resource = address.substr(0, address.find('['));
  const auto shared = terms.credentials.find(std::string(resource.substr(resource.rfind('.') + 1)));
  if (shared == terms.credentials.end() || !is_listed(shared->second.fleets, fleet)) return std::nullopt;
  return shared->first;
}

}  // namespace space::wire
