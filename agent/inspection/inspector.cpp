#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "agent/inspection/state_internal.hpp"
#include "agent/inspection/vetting.hpp"
#include "support/policy/matcher.hpp"

namespace space::inspection {
namespace {

using policy::Outcome;

// More than any log shows.
constexpr size_t kEventPath = 2048;

Outcome outcome_of(policy::Verdict verdict) {
  switch (verdict) {
    case policy::Verdict::kAllowed:
      return Outcome::kAllowed;
    case policy::Verdict::kDenied:
      return Outcome::kDenied;
    case policy::Verdict::kAmbiguous:
      return Outcome::kMalformed;
    default:
      return Outcome::kUnlisted;
  }
}

// Refused whatever the policy says. What it says of the host is told all the same, as that may be the next obstacle.
Refusal refuse_malformed(HttpRefusal response, policy::Event event, const HttpHead& request, const Arrival& arrival,
                         std::span<const policy::Policy> policies) {
  // A full URL may hold a password.
  if (request.target.starts_with('/'))
    event.path = request.target.substr(0, std::min(request.target.find_first_of("?#"), kEventPath));
  event.outcome = Outcome::kMalformed;
  event.reason = response.reason;
  if (event.host.empty()) event.host = policy::canonical_host(arrival.server_name).value_or("");
  if (!event.host.empty() && response.status == 403) {
    const std::string verdict = policy::explain(policy::decide(policies, event.host, event.port), policies);
    response.reason += fmt::format("; {}:{} is {}", event.host, event.port, verdict);
  }
  return {std::move(response), std::move(event)};
}

}  // namespace

Inspector::Inspector(CredentialLimits& limits) : vm_(std::make_shared<VmState>()) { vm_->limits = &limits; }

void Inspector::set_terms(wire::Terms terms) {
  vm_->terms = std::move(terms);
  vm_->secrets.learn(vm_->terms);
}

const wire::Terms& Inspector::terms() const { return vm_->terms; }

std::variant<Exchange, Refusal> Inspector::inspect(HttpHead& request, const Arrival& arrival, Moment now) {
  const std::span<const policy::Policy> policies = vm_->terms.policies;
  auto state = std::make_unique<Exchange::State>();
  policy::Event& event = state->event;
  event.protocol = arrival.tls ? "https" : "http";
  event.port = arrival.port;
  event.method = request.method;
  if (auto fault = vet_request(request, arrival, event.host)) {
    return refuse_malformed(std::move(*fault), std::move(event), request, arrival, policies);
  }

  const policy::Request asked{event.host, event.port, event.method, policy::normalize_path(request.target)};
  const policy::Decision decision = policy::decide(policies, asked);
  event.path = asked.path.path.substr(0, kEventPath);
  event.outcome = outcome_of(decision.verdict);
  event.reason = policy::explain(decision, policies);
  if (decision.by.rule != nullptr) {
    event.policy = decision.by.policy->name;
    event.rule = policy::describe(*decision.by.rule);
  }
  if (!decision.allowed()) return refusal_of(403, std::move(event));
  if (decision.by.rule->protocol != policy::Protocol::kHttp) {
    return state->refuse(403, Outcome::kUnlisted, "not as HTTP that the gateway reads");
  }

  state->vm = vm_;
  state->path = request.target.substr(0, request.target.find('?'));
  state->tls = arrival.tls;
  state->credential = decision.by.rule->credential;
  state->as = decision.by.rule->as;
  state->offers_websocket = request.find("upgrade") != nullptr;
  if (auto refusal = state->refuse_websocket()) return std::move(*refusal);

  const Stakes stakes = stakes_of(policies, event.host, event.port);
  if (const auto name = find_override(request, stakes)) return state->refuse_override(*name);
  if (stakes.methods) state->method_field = MethodFieldWatch::of(request);

  if (vm_->secrets.masks_host(event.host)) {
    state->mask = std::make_unique<ResponseMask>(vm_->secrets.masks(), request, vm_->budget);
  }
  if (state->credential.empty()) return Exchange(std::move(state));
  if (state->as != policy::CredentialForm::kForm) {
    if (auto refusal = state->claim_credential(now)) return std::move(*refusal);
    put_in_header(request, *vm_->grant(state->credential), state->as);
  } else if (std::cmp_less_equal(request.content_length().value_or(0), kMaxForm)) {
    state->form = form_type_of(request);
    state->expects_continue = state->form && request.lists("expect", "100-continue");
    if (state->expects_continue) request.remove("expect");
  }
  return Exchange(std::move(state));
}

}  // namespace space::inspection
