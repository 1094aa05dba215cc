#include "providers/egress/egress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "providers/egress/rules.hpp"
#include "providers/sdk/types.hpp"
#include "support/policy/matcher.hpp"

namespace space::providers {
namespace {

policy::Policy policy_of(const Address& address, const Json& attributes) {
  return {address.text(), rules_of(attributes["allow"]), rules_of(attributes["deny"])};
}

std::string describe(const policy::Match& match) {
  return fmt::format("{} of {} goes to {}", match.rule->host.text(), match.policy->name,
                     match.rule->upstream.empty() ? "the host itself" : match.rule->upstream);
}

// A deny rule with no port covers 80 and 443 alone, and its author may well have meant all.
void warn_of_open_ports(const policy::Policy& denying, const policy::Policy& allowing, Span place, Reading& reading) {
  const std::vector<uint16_t> usual = policy::Rule{}.ports;
  for (const policy::Rule& allow : allowing.allow) {
    const auto port = std::ranges::find_if(allow.ports, [&](uint16_t p) { return std::ranges::count(usual, p) == 0; });
    if (port == allow.ports.end()) continue;
    for (const policy::Rule& deny : denying.deny) {
      if (!deny.host.overlaps(allow.host) || deny.ports != usual) continue;
      reading.warn({place,
                    fmt::format("{} denies {} on ports 80 and 443 only, and {} allows it on port {}", denying.name,
                                deny.host.text(), allowing.name, *port),
                    fmt::format("to close that port too, add \"{}:{}\" to deny", deny.host.text(), *port)});
      return;
    }
  }
}

void report_conflicts(const std::vector<policy::Policy>& policies, Span place, Reading& reading) {
  for (const policy::Conflict& conflict : policy::find_conflicts(policies)) {
    reading.error({place,
                   fmt::format("rules overlap with different upstreams: {}, but {}", describe(conflict.first),
                               describe(conflict.second)),
                   "give them the same upstream, or hosts or ports that do not overlap"});
  }
}

void check_alone(Json& attributes, const Value& body, Reading& reading) {
  const std::vector policies{policy_of(reading.address(), attributes)};
  report_conflicts(policies, body.place(), reading);
  warn_of_open_ports(policies.front(), policies.front(), body.place(), reading);
}

Json check_together(Json addresses, const Value& value, Reading& reading) {
  if (addresses.items().size() < 2 || !reading.first_time(addresses.dump())) return addresses;
  std::vector<policy::Policy> policies;
  for (const Json& text : addresses.items()) {
    const Address address = Address::from_json(text);
    policies.push_back(policy_of(address, reading.attributes_of(address)));
  }
  report_conflicts(policies, value.place(), reading);
  for (const policy::Policy& denying : policies) {
    for (const policy::Policy& allowing : policies) {
      if (&denying != &allowing && !denying.deny.empty()) warn_of_open_ports(denying, allowing, value.place(), reading);
    }
  }
  return addresses;
}

Schema egress_schema() {
  return {.kind = "egress",
          .section = "egress",
          .doc = "A policy: the hosts that the sandboxes which name it may reach.",
          .body = {{{.name = "allow", .type = allow_rules(), .doc = "What may be reached."},
                    {.name = "deny",
                     .type = deny_rules(),
                     .doc = "What may not, whichever policy of the sandbox allows it."}}},
          .complete = check_alone};
}

class EgressProvider final : public SchemaProvider {
 public:
  EgressProvider() : SchemaProvider(egress_schema()) {}

  Json goal(const Resource& resource, const IdOf& /*id_of*/) const override {
    return to_json(policy_of(resource.address, resource.attributes));
  }
};

}  // namespace

std::unique_ptr<Provider> egress_provider() { return std::make_unique<EgressProvider>(); }

Type policy_names() { return types::refined(types::set(types::reference("egress")), check_together); }

std::vector<std::string> policy_ids(const Json& addresses, const IdOf& id_of) {
  std::vector<std::string> ids;
  for (const Json& address : addresses.items()) ids.push_back(id_of(Address::from_json(address)));
  return ids;
}

}  // namespace space::providers
