#pragma once

#include <string>

#include "tests/e2e/harness/s3_server.hpp"

namespace space::test {

// HashiCorp Vault in development mode, with a Transit engine that has the key kKey. It keeps nothing on a disk, so take
// it away with freeze() or seal().
class TestTransit final : public LoopbackServer {
 public:
  static constexpr const char* kRootToken = "root-token-of-the-transit-test";
  static constexpr const char* kKey = "sandboxes";

  // False, with a word, if there is no Vault to run.
  static bool is_installed();

  TestTransit();

  // Writes the home's operator file, which names this server and a token that may only encrypt and decrypt. `more` is
  // added to the file. Returns the token.
  std::string serve(const Home& home, const std::string& token_period = "1h", const std::string& more = {}) const;
  // The body of a key in a manifest, as in "keys: {main: " + vault.key() + "}".
  static std::string key(const std::string& cache = "1s", const std::string& name = kKey);

  // These two take from that token the use of every key, and give it back.
  void revoke() const;
  void restore() const;
  void seal() const;
  void unseal() const;
  // With the root token. `path` follows /v1/. Any status but 2xx fails the test.
  Json call(const std::string& method, const std::string& path, const Json& body = Json::object()) const;
};

}  // namespace space::test
