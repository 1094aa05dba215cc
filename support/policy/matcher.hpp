#pragma once

#include <cstdint>
#include <optional>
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

enum class Verdict {
  kAllowed,
  kDenied,
  kUnlisted,
  kAmbiguous,  // the path decides, and servers could disagree on what it names
};

struct Decision {
  Verdict verdict = Verdict::kUnlisted;
  Match by;  // empty if unlisted
  // A literal that explain() adds: why a path is ambiguous, or why a `deny` of some requests closes the whole port.
  std::string_view detail;

  bool allowed() const { return verdict == Verdict::kAllowed; }
};

// Whether a connection may be opened. If it may, the rule's protocol, upstream, range and ca hold for all of it, and
// under Protocol::kHttp each request is decided in turn.
Decision decide(std::span<const Policy> policies, std::string_view host, uint16_t port);

struct Request {
  std::string_view host;
  uint16_t port = 0;
  std::string_view method;
  NormalPath path;
};

// Of several rules that allow it, one with a credential is the one named. A `deny` matches loosely, and whatever the
// method's case. An ambiguous path passes only if every path would, with the same credential.
Decision decide(std::span<const Policy> policies, const Request& request);

// Raw TCP to an address, which only a rule for a range alone allows. `own` is as in why_refused().
Decision decide(std::span<const Policy> policies, const IpAddress& address, uint16_t port,
                std::span<const IpAddress> own = {});

// Why an allowed host may not lead to this address: as why_refused(), but for the ranges that rules name or deny.
// For a host with an upstream, `address` is the upstream's, which only a `deny` refuses.
std::optional<std::string> why_refused(std::span<const Policy> policies, std::string_view host, uint16_t port,
                                       const IpAddress& address, std::span<const IpAddress> own = {});

// Whether an `allow` rule's methods hold this one.
bool lists_method(const Rule& rule, std::string_view method);
// Whether a rule is for only some methods or paths.
bool tells_requests_apart(const Rule& rule);

// A rule on one line, such as "GET api.example.com/repos/**".
std::string describe(const Rule& rule);

Limits limits_of(std::span<const Policy> policies);

// "allowed by egress.web (*.example.com)", "denied by egress.web (ads.example.com)" or "not allowed by egress.web".
std::string explain(const Decision& decision, std::span<const Policy> policies);

// Whether any port of the host is allowed.
bool allows_host(std::span<const Policy> policies, std::string_view host);

// Two `allow` rules that share a host and a port, and disagree on what becomes of a connection or a request.
struct Conflict {
  enum class Over { kUpstream, kProtocol, kCa, kRange, kCredential };

  Match first;
  Match second;
  Over over = Over::kUpstream;
};

// At most 100. Where policies conflict all the same, the first rule for a host and port settles the connection, and
// rules that disagree with it count for nothing.
std::vector<Conflict> find_conflicts(std::span<const Policy> policies);

}  // namespace space::policy
