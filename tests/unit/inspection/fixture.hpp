#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/inspection/inspection.hpp"

namespace space::inspection {

// NOLINTBEGIN(modernize-use-string-view): the tests join them to other text
inline std::string token() { return "tok_9fQ2xLm47RbZ0pWc81Kd"; }
inline std::string masked_token() { return "************************"; }
inline std::string placeholder() { return "space-placeholder-1234"; }
// NOLINTEND(modernize-use-string-view)
constexpr Arrival kOverTls{.tls = true, .server_name = "good.test", .port = 443};

policy::Rule rule_for(std::string_view host, std::vector<std::string> methods = {}, std::string_view path = {});
policy::Rule with_credential(policy::Rule rule, policy::CredentialForm as = policy::CredentialForm::kHeader);
// egress.web with these rules, and credential.api with this value.
wire::Terms terms_of(std::vector<policy::Rule> allow, const std::string& value = token());

// `line` is as "GET /", and `fields` has no Host unless it is another than good.test.
HttpHead request_of(std::string_view line, std::vector<HttpField> fields = {});
HttpHead response_of(int status, std::vector<HttpField> fields = {});

// One VM, with a clock that stands still.
struct TestVm {
  explicit TestVm(wire::Terms terms = terms_of({with_credential(rule_for("good.test")), rule_for("other.test")}));

  // The head that would be sent on, or the refusal's status and reason.
  std::string send(HttpHead request, const Arrival& arrival = kOverTls);
  // These two fail the test otherwise.
  Exchange open(HttpHead& request);
  Refusal refusal(HttpHead request, const Arrival& arrival = kOverTls);
  // The body as the guest gets it, with "<broken>" after it if it is cut off. The seed says where the pieces end.
  std::string receive(std::string_view body, HttpHead response = response_of(200), unsigned seed = 0);

  CredentialLimits limits;
  Inspector inspector{limits};
  Moment now;
};

// What the guest gets of one more piece.
std::string feed(Exchange& exchange, std::string_view piece);
// Feeds a whole body and ends it. With the seed 0 it is one piece.
std::string feed_all(Exchange& exchange, std::string_view body, unsigned seed = 0);

// `window_bits` is as zlib's: 31 is gzip, 15 has zlib's header, and -15 has none.
std::string deflated(std::string_view bytes, int window_bits = 31);

}  // namespace space::inspection
