#pragma once

#include <string>
#include <vector>

#include "cli/stack/home.hpp"
#include "support/http/tls.hpp"

namespace space::cli {

// The PEM files of one end of a connection.
struct TlsFiles {
  http::Tls read() const;

  fs::path ca;
  fs::path certificate;
  fs::path key;
};

TlsFiles agent_tls_files(const Home& home);
TlsFiles client_tls_files(const Home& home);

// Gives a home its own CA and both certificates, unless it has them. The caller holds the home's lock.
void make_tls_files(const Home& home);
// A new certificate from that CA, for loopback and these names or addresses. It is not saved.
http::Tls issue_server_tls(const Home& home, std::vector<std::string> hosts);

}  // namespace space::cli
