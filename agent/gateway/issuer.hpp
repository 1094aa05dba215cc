#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "agent/gateway/tls_session.hpp"
#include "support/base/secret.hpp"

namespace space::gateway {

// Stands in for servers before guests, with certificates that it makes as they are needed and keeps for a while.
class Issuer {
 public:
  using WallTime = std::chrono::system_clock::time_point;

  static constexpr size_t kMaxCertificates = 1024;
  static constexpr std::chrono::hours kLifetime{7 * 24};
  static constexpr std::chrono::hours kRenewAfter{12};

  // `chain` is PEM, and starts with the authority whose key is given. Throws "bad_certificate".
  Issuer(const std::string& chain, const Secret& key);
  ~Issuer();

  // If not, accept() must make one, which takes milliseconds.
  bool has_certificate(const std::string& host, WallTime now) const;
  // `protocol` is the one to agree to by ALPN: kHttp1, kHttp2, or empty for none.
  std::unique_ptr<TlsSession> accept(const std::string& host, std::string_view protocol, WallTime now);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::gateway
