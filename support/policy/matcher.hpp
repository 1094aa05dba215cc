#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/policy/policy.hpp"

// The one matcher, for plans and for the gateway. `policies` are all those of one sandbox, and results point into them.
// A `host` is canonical.
namespace space::policy {

struct Match {
  const Policy* policy = nullptr;
  const Rule* rule = nullptr;
};

enum class Verdict { kAllowed, kDenied, kUnlisted };

struct Decision {
  Verdict verdict = Verdict::kUnlisted;
  Match by;  // empty if unlisted

  bool allowed() const { return verdict == Verdict::kAllowed; }
};

Decision decide(std::span<const Policy> policies, std::string_view host, uint16_t port);

// "allowed by egress.web (*.example.com)", "denied by egress.web (ads.example.com)" or "not allowed by egress.web".
std::string explain(const Decision& decision, std::span<const Policy> policies);

// Whether any port of the host is allowed.
bool allows_host(std::span<const Policy> policies, std::string_view host);

// Two `allow` rules that share a host and a port, and would send it to different places.
struct Conflict {
  Match first;
  Match second;
};

std::vector<Conflict> find_conflicts(std::span<const Policy> policies);

}  // namespace space::policy
