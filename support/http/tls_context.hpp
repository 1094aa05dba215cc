#pragma once

#include <map>
#include <memory>
#include <string>

#include "support/base/guarded.hpp"
#include "support/http/tls.hpp"

namespace space::http {

enum class Side { kServer, kClient };

// What the TLS connections of one side share. Throws "bad_certificate".
class TlsContext {
 public:
  TlsContext(const Tls& tls, Side side);
  ~TlsContext();

 private:
  friend class ServerContexts;
  friend class Socket;
  struct Native;
  std::unique_ptr<Native> native_;
};

// A server's contexts, which any thread may replace while it serves. It must outlive their sockets' handshakes.
class ServerContexts {
 public:
  explicit ServerContexts(const Tls& tls) { use(tls, {}); }

  // As Server::use_tls().
  void use(const Tls& tls, const std::string& host);
  // Null if there is none for that name.
  std::shared_ptr<const TlsContext> find(const std::string& host) const;

 private:
  Guarded<std::map<std::string, std::shared_ptr<const TlsContext>>> by_host_;
};

}  // namespace space::http
