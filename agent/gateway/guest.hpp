#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/gateway/budget.hpp"
#include "agent/gateway/decision_log.hpp"
#include "agent/gateway/issuer.hpp"
#include "agent/gateway/loop.hpp"
#include "agent/gateway/meter.hpp"
#include "agent/gateway/stand_ins.hpp"
#include "agent/gateway/trust.hpp"
#include "agent/inspection/inspection.hpp"
#include "agent/wire/terms.hpp"
#include "support/policy/ceilings.hpp"

namespace space::gateway {

// What the VMs of a gateway share.
struct Commons {
  Trust trust;
  std::unique_ptr<Issuer> issuer;  // none until the agent has sent its settings
  std::optional<wire::CompanyProxy> proxy;
  inspection::CredentialLimits credential_limits;
};

// What the connections of one VM share. It outlives them.
struct Guest {
  Guest(Loop& loop, Commons& its_commons, std::string id);

  void set_terms(wire::Terms terms);
  std::span<const policy::Policy> policies() const { return inspector.terms().policies; }

  Commons& commons;
  Lane lane;
  Budget budget;
  DecisionLog log;
  inspection::Inspector inspector;
  StandIns stand_ins;

  size_t max_connections = policy::kMostConnections;
  policy::Rate rate = policy::kHighestRate;
  Meter requests{1, 1s};
  Meter handshakes{1, 1s};  // with servers, which come before there is a request to count
  Meter certificates{500, 10s};
  Meter upload{1, 1s};
  Meter download{1, 1s};
};

}  // namespace space::gateway
