#include "server/e2b/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "server/e2b/lifecycle.hpp"
#include "server/runtime/daemon.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/text.hpp"
#include "support/crypto/compare.hpp"

namespace space::server::e2b {
namespace {

constexpr std::chrono::seconds kLeastAfterAutoResume = 5min;
// So that a stranger cannot have much hashed for each sandbox.
constexpr size_t kLongestSigned = 4400;

}  // namespace

Grant grant_of_token(const Context& context, const std::string& access_token, const std::string& sandbox_id) {
  const std::optional<Grant> grant = context.keys.open(access_token);
  if (grant && (sandbox_id.empty() || sandbox_id == grant->sandbox_id)) return *grant;
  throw Error("unauthorized", "the access token is missing, or is not this sandbox's", "connect to the sandbox again");
}

// The two messages are E2B's own, which programs compare.
Grant grant_of_signature(const Context& context, const SignedUse& use, const std::string& signature) {
  const std::optional<int64_t> expiry = use.expiry ? parse_integer(*use.expiry) : INT64_MAX;
  if (expiry && *expiry < wire::now_ms() / 1000) throw Error("unauthorized", "signature is already expired");
  if (expiry && use.path.size() + use.user.size() + use.expiry.value_or("").size() <= kLongestSigned) {
    for (const Grant& grant : list_grants(context)) {
      if (crypto::same_secret(signature_of(use, context.keys.access_token(grant)), signature)) return grant;
    }
  }
  throw Error("unauthorized", "invalid signature");
}

Caller holder_of(const Context& context, const Record& record) {
  for (const std::string& token_id : record.holders) {
    try {
      return caller_of(context.databases(), token_id);
    } catch (const Error& error) {
      if (error.code() != "unauthorized" && error.code() != "token_expired") throw;
    }
  }
  throw Error("unauthorized", "each key that has used the sandbox has ended", "connect to it with another");
}

wire::CallDaemon enter(const Context& context, const Caller& caller, const Record& record,
                       const std::stop_token& stop) {
  if (record.is_paused() && record.options.auto_resume) {
    resume(context, caller, record,
           std::max(kLeastAfterAutoResume, std::chrono::seconds(record.options.timeout_seconds)), stop);
  } else if (record.is_paused() || record.claim.state == "dead") {
    throw Error("not_running", fmt::format("{} is {}", record.claim.id, record.is_paused() ? "paused" : "dead"),
                "connect to it, which makes it run");
  }
  return reach_daemon(context.databases(), context.nodes(), caller, record.claim.id);
}

}  // namespace space::server::e2b
