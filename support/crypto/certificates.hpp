#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace space::crypto {

// A certificate and its private key (EC P-256), in PEM.
struct Certified {
  std::string certificate;
  std::string key;
};

enum class Role { kServer, kClient };

struct CertificateRequest {
  Role role = Role::kServer;
  std::string name;                // for people: peers check `hosts`
  std::vector<std::string> hosts;  // DNS names and IP addresses
  std::chrono::hours lifetime{24};
  bool as_old_as_authority = false;  // it starts when the authority does, for peers whose clock is far behind
};

// Certificates start a day early, for peers whose clock is behind. Both throw "bad_certificate".
Certified make_authority(const std::string& name, std::chrono::hours lifetime);
// Of a chain in `authority`, the first signs.
Certified issue_certificate(const Certified& authority, const CertificateRequest& request);

// In seconds since 1970.
struct Validity {
  int64_t from = 0;
  int64_t until = 0;
};

struct CertificateFacts {
  std::string name;
  std::string fingerprint;  // the digest of its DER
  Validity validity;
};

// For a chain of several authorities. All throw "bad_certificate".
Certified make_root(const std::string& name, Validity validity);
// It can sign only the certificates of servers.
Certified make_intermediate(const Certified& root, const std::string& name, Validity validity);
// A certificate for `root` that `earlier` has signed, so that a peer who trusts only `earlier` accepts both.
std::string cross_sign(const Certified& earlier, const Certified& root, Validity validity);
CertificateFacts read_certificate(const std::string& pem);

}  // namespace space::crypto
