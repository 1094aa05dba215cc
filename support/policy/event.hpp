#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "support/base/codec.hpp"

namespace space::policy {

enum class Outcome {
  kAllowed,
  kUnlisted,        // no rule allows it
  kDenied,          // a rule denies it
  kMalformed,       // it is ambiguous, or its names disagree
  kRefusedAddress,  // an allowed name leads to an address that is refused
  kUntrusted,       // the server's certificate did not verify
  kUnreachable,
  kLimited,       // by a limit of the sandbox or of a credential
  kNoCredential,  // its rule has a credential that has no value, or may not be sent this way
};
constexpr auto enum_names(Outcome /*unused*/) {
  return std::array{"allowed",   "unlisted",    "denied",  "malformed",    "refused_address",
                    "untrusted", "unreachable", "limited", "no_credential"};
}

// One decision of a gateway. Fields that do not apply are empty. Its text may come from a guest.
struct Event {
  std::string protocol;  // "dns", "http", "https", "tls" (passed through, or refused at its hello) or "tcp"
  std::string host;      // or an address
  uint16_t port = 0;
  std::string method;
  std::string path;  // without the query, which may hold secrets
  Outcome outcome = Outcome::kAllowed;
  std::string policy;      // of the rule that decided
  std::string rule;        // as describe() gives it
  std::string credential;  // that was, or would have been, put in
  std::string reason;      // for people, such as "not allowed by egress.web"
  SPACE_FIELDS(protocol, host, port, method, path, outcome, policy, rule, credential, reason)
};

}  // namespace space::policy
