#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "agent/inspection/inspection.hpp"
#include "support/policy/matcher.hpp"
#include "tests/fuzz/fuzz.hpp"

// What the targets of HTTP enforce, and what must hold of each request that passes.
namespace space::fuzz {

constexpr std::string_view kSecret = "Zq8-secret_4f1c9e2d7b";
constexpr std::string_view kPlaceholder = "placeholder-0123456789";

inline const wire::Terms& terms() {
  static const auto made = from_json<wire::Terms>(Json::parse(R"({
    "policies": [{"name": "egress.web",
      "allow": [
        {"host": "api.test", "methods": ["GET", "POST"], "paths": ["/v1/**"], "credential": "credential.api"},
        {"host": "api.test", "methods": ["POST"], "paths": ["/login"], "credential": "credential.api", "as": "form"},
        {"host": "api.test", "methods": ["GET"], "paths": ["/pub/**"]}],
      "deny": [{"host": "api.test", "paths": ["/v1/admin/**"]}]}],
    "grants": [{"use": {"name": "credential.api", "placeholder": ")" +
                                                              std::string(kPlaceholder) + R"("}, "value": ")" +
                                                              std::string(kSecret) + R"("}]})"));
  return made;
}

struct Gateway {
  Gateway() { inspector.set_terms(terms()); }

  inspection::CredentialLimits limits;
  inspection::Inspector inspector{limits};
};

inline bool is_one_line(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) == std::string_view::npos;
}

inline void check_passed(const inspection::HttpHead& request, bool tls) {
  PROPERTY(request.values("host").size() == 1);
  PROPERTY(request.fields.front().value == "api.test" || request.fields.front().value.starts_with("api.test:"));
  PROPERTY(request.method == "GET" || request.method == "HEAD" || request.method == "POST");
  PROPERTY(is_one_line(request.target) && !has(request.target, " "));
  for (const inspection::HttpField& field : request.fields) {
    PROPERTY(!field.name.empty() && is_one_line(field.name) && is_one_line(field.value));
    PROPERTY(field.name.find_first_of(": \t") == std::string::npos && !field.is("transfer-encoding"));
  }
  const policy::NormalPath path = policy::normalize_path(request.target);
  const std::string folder = path.path + "/";
  PROPERTY(path.refusal.empty() && !folder.starts_with("/v1/admin/"));
  PROPERTY(folder.starts_with("/v1/") || folder.starts_with("/pub/") || path.path == "/login");
  PROPERTY(!has(request.text(), kSecret) || (tls && folder.starts_with("/v1/")));
}

// Nothing after a refusal.
inline std::optional<inspection::Exchange> inspect(Gateway& gateway, inspection::HttpHead& request, bool tls,
                                                   bool http2) {
  const inspection::Arrival arrival{tls, tls ? "api.test" : "", static_cast<uint16_t>(tls ? 443 : 80), http2};
  auto result = gateway.inspector.inspect(request, arrival, {});
  if (const auto* refusal = std::get_if<inspection::Refusal>(&result)) {
    PROPERTY(refusal->response.status >= 400 && refusal->event.outcome != policy::Outcome::kAllowed);
    PROPERTY(!has(refusal->response.text() + to_json(refusal->event).dump(), kSecret));
    return std::nullopt;
  }
  check_passed(request, tls);
  auto& exchange = std::get<inspection::Exchange>(result);
  PROPERTY(!has(request.text(), kSecret) || exchange.event().credential == "credential.api");
  return std::move(exchange);
}

// An input that has guessed the secret proves nothing by showing it.
inline bool knows_secret(std::string_view input) { return has(input, kSecret.substr(0, 4)); }

}  // namespace space::fuzz
