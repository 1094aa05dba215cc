#pragma once

#include <string>

#include "tests/e2e/harness/s3_server.hpp"

namespace space::test {

// moto, which imitates AWS KMS. It checks no signature and no policy, and keeps nothing on a disk.
class TestKms final : public LoopbackServer {
 public:
  // False, with a word, if there is no moto to run.
  static bool is_installed();

  TestKms();

  // Returns its ARN, which is in TestS3::kRegion.
  std::string make_key() const;
  // Such as "DisableKey". Any status but 200 fails the test.
  Json call(const std::string& action, const Json& body) const;
};

}  // namespace space::test
