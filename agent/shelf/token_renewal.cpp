#include "agent/shelf/token_renewal.hpp"

#include <algorithm>

#include "agent/node/failure.hpp"
#include "support/base/log.hpp"

namespace space::agent {
namespace {

constexpr Duration kLook = 500ms;
constexpr Duration kAfterSilence = 10s;
constexpr Duration kAfterRefusal = 5min;
constexpr Duration kLongestPause = 1h;

void keep_renewing(const OperatorTerms& terms, const std::stop_token& stop) {
  keys::VaultLogin last;
  std::string last_failure;
  Duration pause = kLongestPause;
  Deadline due(0s);
  while (Deadline(kLongestPause, stop).pause(kLook)) {
    const keys::VaultLogin login = vault_login(terms());
    if (login.token.empty() || (login == last && !due.expired())) continue;
    last = login;
    const auto failure = failure_of([&] {
      const std::optional<Duration> life = keys::renew_token(login, stop);
      pause = life ? std::min(*life / 3, kLongestPause) : kLongestPause;
    });
    if (stop.stop_requested()) return;
    const std::string code = failure ? failure->code : "";
    if (std::exchange(last_failure, code) != code && failure) {
      log::warning("cannot renew the token for Vault: {}", failure->cause);
    }
    due = !failure ? pause : code == "key_refused" ? kAfterRefusal : std::min(pause / 4, kAfterSilence);
  }
}

}  // namespace

keys::VaultLogin vault_login(const wire::Operator& terms) {
  return terms.vault ? keys::VaultLogin{terms.vault->url, terms.vault->token.secret, terms.vault->ca}
                     : keys::VaultLogin();
}

std::jthread renew_vault_token(OperatorTerms terms) {
  return std::jthread([terms = std::move(terms)](const std::stop_token& stop) { keep_renewing(terms, stop); });
}

}  // namespace space::agent
