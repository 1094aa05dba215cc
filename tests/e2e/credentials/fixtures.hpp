#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {

constexpr std::string_view kTiny = "templates: {tiny: {from: {builtin: busybox}, memory: 256MiB}}\n";

// `space credential ls`, as in "credential.api sandbox.dev set". Those that are not declared end in "?".
Lines listed_values(const Home& home);
// A checked `space credential set`, with a line break after the value. Returns stderr.
std::string set_value(const Home& home, const std::string& value, Arguments arguments);
// The stderr of `space apply`, which must succeed.
std::string apply_again(const Home& home);

// HashiCorp Vault in development mode, on loopback. secret/ is a key-value engine of version 2, and old/ of version 1.
class TestVault {
 public:
  static constexpr const char* kRootToken = "root-token-of-the-test";

  // False, with a word, if there is no Vault to run.
  static bool is_installed();

  explicit TestVault(bool with_tls = false);
  TestVault(const TestVault&) = delete;
  TestVault& operator=(const TestVault&) = delete;
  ~TestVault() { process_->kill(); }

  const std::string& url() const { return url_; }
  fs::path ca_file() const { return folder_.path() / "vault-ca.pem"; }
  // Runs the `vault` command with the root token, and returns its output.
  std::string run(Arguments arguments, std::string_view input = {}) const;

 private:
  TemporaryFolder folder_;
  std::string url_;
  std::optional<Process> process_;
};

}  // namespace space::test
