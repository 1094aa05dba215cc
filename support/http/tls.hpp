#pragma once

#include <string>

namespace space::http {

// One end of a TLS connection, in PEM.
struct Tls {
  std::string ca;           // verifies the peer. A server that has one demands a certificate from each client.
  std::string certificate;  // these two are optional for a client
  std::string key;
};

}  // namespace space::http
