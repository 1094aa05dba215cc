#pragma once

#include <chrono>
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
};

// Certificates start a day early, for peers whose clock is behind. Both throw "bad_certificate".
Certified make_authority(const std::string& name, std::chrono::hours lifetime);
Certified issue_certificate(const Certified& authority, const CertificateRequest& request);

}  // namespace space::crypto
