#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/gateway/tls_session.hpp"

namespace space::gateway {

// The PEM in SSL_CERT_FILE, or else in the system's bundle. With a warning, none if that cannot be read.
std::string read_system_roots();

// Opens TLS to servers, and verifies them.
class Trust {
 public:
  // They are parsed when first needed, since that takes longer than the rest of a gateway's start.
  explicit Trust(std::string roots);
  ~Trust();

  // The server must prove to be `host`, by the roots or by the PEM in `also`. `protocols` are offered by ALPN.
  std::unique_ptr<TlsSession> connect(const std::string& host, const std::string& also,
                                      const std::vector<std::string>& protocols);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::gateway
