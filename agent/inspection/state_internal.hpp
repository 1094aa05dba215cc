#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agent/inspection/injection.hpp"
#include "agent/inspection/inspection.hpp"
#include "agent/inspection/known_secrets.hpp"
#include "agent/inspection/overrides.hpp"
#include "agent/inspection/response_mask.hpp"
#include "support/policy/matcher.hpp"

namespace space::inspection {

struct VmState {
  const wire::Grant* grant(std::string_view credential) const;

  CredentialLimits* limits = nullptr;
  wire::Terms terms;
  KnownSecrets secrets;
  MemoryBudget budget;
};

struct Exchange::State {
  // For a request that its rule allows: "<request> is allowed by <policy>, but <obstacle>".
  Refusal refuse(int status, policy::Outcome outcome, std::string_view obstacle) const;
  Refusal refuse_override(std::string_view name) const;
  // Names the rule's credential in the event and counts its use, unless it may not be sent now.
  std::optional<Refusal> claim_credential(Moment now);
  // What the present policies say of a request to its path.
  policy::Decision decide(std::string_view method) const;
  // A WebSocket starts with a GET, and then sends whatever it likes. So it needs what a POST would.
  std::optional<Refusal> refuse_websocket() const;

  std::shared_ptr<VmState> vm;
  policy::Event event;
  std::string path;  // whole, and as it was sent
  bool tls = false;
  std::string credential;  // these two are the rule's
  policy::CredentialForm as = policy::CredentialForm::kHeader;
  std::optional<FormType> form;
  bool expects_continue = false;
  bool offers_websocket = false;
  std::optional<MethodFieldWatch> method_field;
  std::unique_ptr<ResponseMask> mask;
};

// "GET example.com:443/path is <the event's reason>".
Refusal refusal_of(int status, policy::Event event);

}  // namespace space::inspection
