#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/inspection/state_internal.hpp"
#include "agent/inspection/vetting.hpp"
#include "support/base/text.hpp"
#include "support/policy/matcher.hpp"

namespace space::inspection {
namespace {

using policy::Outcome;

// A form to change a password has it twice.
constexpr size_t kMaxPlaceholders = 8;
constexpr size_t kShownPath = 200;

}  // namespace

const wire::Grant* VmState::grant(std::string_view credential) const {
  const auto found = std::ranges::find_if(terms.grants, [&](const auto& each) { return each.use.name == credential; });
  return found == terms.grants.end() ? nullptr : &*found;
}

Refusal refusal_of(int status, policy::Event event) {
  std::string words = fmt::format("{} {}:{}{} is {}", event.method, event.host, event.port,
                                  printable(event.path.substr(0, kShownPath)), event.reason);
  return {{status, std::move(words)}, std::move(event)};
}

Refusal Exchange::State::refuse(int status, Outcome outcome, std::string_view obstacle) const {
  policy::Event refused = event;
  refused.outcome = outcome;
  refused.reason = fmt::format("allowed by {}, but {}", event.policy, obstacle);
  return refusal_of(status, std::move(refused));
}

Refusal Exchange::State::refuse_override(std::string_view name) const {
  return refuse(403, Outcome::kMalformed, fmt::format("{} could make the server read another method or path", name));
}

std::optional<Refusal> Exchange::State::claim_credential(Moment now) {
  event.credential = credential;
  const auto withhold = [&](std::string_view why) {
    return refuse(403, Outcome::kNoCredential, fmt::format("{} {}", credential, why));
  };
  if (!tls) return withhold("is sent only over HTTPS");
  if (event.method == "TRACE" || event.method == "TRACK") return withhold("is never sent with a method that echoes it");
  const wire::Grant* grant = vm->grant(credential);
  if (grant == nullptr || grant->value.secret.empty()) {
    return withhold("has no value: it was revoked, or never given with `space credential set`");
  }
  if (!is_sendable(grant->value.secret.reveal())) return withhold("is blank, or holds a control character");
  const auto wait = vm->limits->take(*grant, now);
  if (wait.count() == 0) return std::nullopt;
  Refusal refusal =
      refuse(429, Outcome::kLimited, fmt::format("{} is limited to {}", credential, grant->use.rate_limit->text()));
  refusal.response.retry_after_seconds = wait.count();
  return refusal;
}

policy::Decision Exchange::State::decide(std::string_view method) const {
  return policy::decide(vm->terms.policies,
                        policy::Request{event.host, event.port, method, policy::normalize_path(path)});
}

std::optional<Refusal> Exchange::State::refuse_websocket() const {
  if (!offers_websocket) return std::nullopt;
  const policy::Decision post = decide("POST");
  if (post.allowed() && (credential.empty() || post.by.rule->credential == credential)) return std::nullopt;
  const std::string verdict = post.allowed() ? "not given " + credential : policy::explain(post, vm->terms.policies);
  return refuse(403, post.verdict == policy::Verdict::kDenied ? Outcome::kDenied : Outcome::kUnlisted,
                "a WebSocket also sends, and a POST to that path is " + verdict);
}

Exchange::Exchange(std::unique_ptr<State> state) : state_(std::move(state)) {}
Exchange::Exchange(Exchange&& other) noexcept = default;
Exchange& Exchange::operator=(Exchange&& other) noexcept = default;
Exchange::~Exchange() = default;

bool Exchange::holds_form() const { return state_->form.has_value(); }
bool Exchange::expects_continue() const { return state_->expects_continue; }
const policy::Event& Exchange::event() const { return state_->event; }
bool Exchange::offers_websocket() const { return state_->offers_websocket; }
bool Exchange::masks() const { return state_->mask != nullptr; }

size_t Exchange::memory() const {
  const policy::Event& event = state_->event;
  size_t bytes = sizeof(State) + (masks() ? sizeof(ResponseMask) : 0) + state_->path.capacity();
  for (const std::string* text : {&event.host, &event.path, &event.policy, &event.rule, &event.reason}) {
    bytes += text->capacity();
  }
  return bytes;
}

std::optional<Refusal> Exchange::fill_form(HttpHead& request, std::string& body, Moment now) {
  if (body.size() > kMaxForm) {
    return state_->refuse(413, Outcome::kLimited, fmt::format("a form of unstated length is over {} bytes", kMaxForm));
  }
  if (!still_allowed()) return state_->refuse(403, Outcome::kUnlisted, "the policy changed while the form was sent");
  if (auto refusal = check_request_body(body)) return refusal;
  state_->method_field.reset();
  if (const wire::Grant* grant = state_->vm->grant(state_->credential)) {
    const auto places = find_placeholders(body, *state_->form, grant->use.placeholder);
    if (places.size() > kMaxPlaceholders) {
      return state_->refuse(403, Outcome::kMalformed,
                            fmt::format("the form has over {} placeholders", kMaxPlaceholders));
    }
    if (!places.empty()) {
      if (auto refusal = state_->claim_credential(now)) return refusal;
      put_in_form(body, *state_->form, places, *grant);
    }
  }
  request.set("Content-Length", std::to_string(body.size()));
  return std::nullopt;
}

std::optional<Refusal> Exchange::check_request_body(std::string_view piece) {
  if (!state_->method_field || !state_->method_field->finds_it_in(piece)) return std::nullopt;
  return state_->refuse_override("_method");
}

std::optional<Refusal> Exchange::rewrite_response_head(HttpHead& response) {
  if (const auto fault = vet_response(response, state_->offers_websocket)) {
    return state_->refuse(502, Outcome::kMalformed, *fault);
  }
  if (!masks()) return std::nullopt;
  const auto fault = state_->mask->rewrite_head(state_->vm->secrets.masks(), response);
  if (!fault) return std::nullopt;
  return state_->refuse(502, Outcome::kMalformed, fmt::format("secrets cannot be masked in the response: {}", *fault));
}

Exchange::Flow Exchange::rewrite_response_body(std::string_view& input, std::string& output) {
  if (masks()) return state_->mask->rewrite_body(state_->vm->secrets.masks(), input, output);
  output += std::exchange(input, {});
  return Flow::kNeedsInput;
}

bool Exchange::end_response(std::vector<HttpField>& trailers, std::string& output) {
  return !masks() || state_->mask->end(state_->vm->secrets.masks(), trailers, output);
}

bool Exchange::still_allowed() const {
  const VmState& vm = *state_->vm;
  const policy::Event& event = state_->event;
  const policy::Decision decision = state_->decide(event.method);
  if (!decision.allowed() || state_->refuse_websocket() || (!masks() && vm.secrets.masks_host(event.host)))
    return false;
  if (event.credential.empty() && !holds_form()) return true;
  if (decision.by.rule->credential != state_->credential || decision.by.rule->as != state_->as) return false;
  const wire::Grant* grant = vm.grant(state_->credential);
  return event.credential.empty() || (grant != nullptr && !grant->value.secret.empty());
}

}  // namespace space::inspection
