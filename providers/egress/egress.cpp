#include "providers/egress/egress.hpp"

#include "providers/egress/limits.hpp"
#include "providers/egress/overlaps.hpp"
#include "providers/egress/rule_keys.hpp"
#include "providers/egress/rules.hpp"
#include "providers/sdk/types.hpp"

namespace space::providers {
namespace {

void check_alone(Json& attributes, const Value& body, Reading& reading) {
  const std::vector policies{policy_of(reading.address(), attributes)};
  report_conflicts(policies, body.place(), reading);
  warn_of_denials(policies.front(), policies.front(), body.place(), reading);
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
      if (&denying != &allowing) warn_of_denials(denying, allowing, value.place(), reading);
    }
  }
  return addresses;
}

Schema egress_schema() {
  return {.kind = "egress",
          .section = "egress",
          .doc = "A policy: what the sandboxes which name it may reach.",
          .body = {{{.name = "allow", .type = allow_rules(), .doc = "What may be reached."},
                    {.name = "deny",
                     .type = deny_rules(),
                     .doc = "What may not, whichever policy of the sandbox allows it."},
                    {.name = "limits",
                     .type = egress_limits(),
                     .doc = "For each sandbox apart. Of those that its policies set, the lowest holds."}}},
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

policy::Policy policy_of(const Address& address, const Json& attributes) {
  return {address.text(), rules_of(attributes["allow"]), rules_of(attributes["deny"]), limits_in(attributes["limits"])};
}

Type policy_names() { return types::refined(types::set(types::reference("egress")), check_together); }

std::vector<std::string> policy_ids(const Json& addresses, const IdOf& id_of) {
  std::vector<std::string> ids;
  for (const Json& address : addresses.items()) ids.push_back(id_of(Address::from_json(address)));
  return ids;
}

}  // namespace space::providers
