#pragma once

#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"

namespace space::test {

// A process that ends with its owner.
class Service {
 public:
  Service(std::vector<std::string> argv, const fs::path& log);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() { process_.kill(); }

 private:
  Process process_;
};

// What a service writes between `before` and `after`, such as its port.
std::string wait_for_text(const fs::path& file, const std::string& before, char after);

// Debian's docker-registry on loopback, with registry_services.py around it. The login is ann and right-password.
// With tokens, anyone may pull what is under public/.
class TestRegistry {
 public:
  enum class Login { kToken, kBasic };

  explicit TestRegistry(Login login = Login::kToken);

  const std::string& host() const { return host_; }
  // Copies all platforms of an image in an OCI layout, and returns its new name. `format` is "oci" or "v2s2".
  std::string push(const fs::path& layout, const std::string& tag, const std::string& name,
                   const std::string& format = "oci") const;
  void spoil_downloads(const std::string& faults) const { write_file(folder_.path() / "faults", faults); }
  std::string downloads() const { return read_file_if_present(folder_.path() / "downloads").value_or(""); }

 private:
  TemporaryFolder folder_;
  std::optional<Service> services_;
  std::optional<Service> registry_;
  std::string host_;
};

}  // namespace space::test
