#include "tests/e2e/harness/kms_server.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/http/client.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

std::string python() {
  const char* installed = std::getenv("SPACE_TEST_PYTHON");
  return installed != nullptr ? installed : "python3";
}

}  // namespace

bool TestKms::is_installed() {
  if (find_program(python()) && run({.argv = {python(), "-c", "import moto, flask"}}, 180s).exit_code == 0) return true;
  WARN("SKIPPED: Python has no moto[server], which `./dev test` installs");
  return false;
}

TestKms::TestKms() : LoopbackServer(false) {
  launch({python(), "-m", "moto.server", "-H", "127.0.0.1", "-p", url().substr(url().rfind(':') + 1)},
         {{"AWS_EC2_METADATA_DISABLED", "true"}}, "/moto-api/");
}

std::string TestKms::make_key() const { return call("CreateKey", Json::object())["KeyMetadata"]["Arn"].as_string(); }

Json TestKms::call(const std::string& action, const Json& body) const {
  // It reads the service and the region from the signature's scope.
  const std::string unchecked =
      fmt::format("AWS4-HMAC-SHA256 Credential=test/20300101/{}/kms/aws4_request, SignedHeaders=host, Signature=0",
                  TestS3::kRegion);
  const http::Response reply = http::Client({.origin = url(), .idle_limit = 180s})
                                   .send({.method = "POST",
                                          .headers = {{"Authorization", unchecked},
                                                      {"Content-Type", "application/x-amz-json-1.1"},
                                                      {"X-Amz-Target", "TrentService." + action}},
                                          .body = body.dump()});
  if (reply.status != 200) FAIL("moto answered " << reply.status << " to " << action << ": " << reply.body);
  return reply.body.empty() ? Json() : Json::parse(reply.body);
}

}  // namespace space::test
