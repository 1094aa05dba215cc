#include <cstdlib>
#include <future>

#include "support/base/undo.hpp"
#include "support/store/aws/credentials.hpp"
#include "support/store/aws/xml.hpp"
#include "support/store/s3_store.hpp"
#include "support/store/time_limit.hpp"
#include "tests/e2e/harness/s3_server.hpp"
#include "tests/unit/store/contract.hpp"

namespace space::test {
namespace {

store::S3Options options_for(const TestS3& s3, const char* secret_key = TestS3::kSecretKey) {
  const Environment given = aws_environment(TestS3::kAccessKey, secret_key);
  return {.bucket = TestS3::kBucket,
          .prefix = "Ours/",
          .region = TestS3::kRegion,
          .endpoint = s3.url(),
          .ca = s3.ca(),
          .credentials = std::make_shared<aws::CredentialCache>(aws::Login{{given.begin(), given.end()}}),
          .page_size = 2,
          .patience = {.tries = 2, .first_pause = 1ms}};
}

std::string failure_of_put(const store::S3Options& options) {
  const Error error = error_of([&] { store::s3_store(options)->put("a", "x", {}); });
  return error.code() + ": " + error.cause() + " (" + error.remedy() + ")";
}

// Signed with another time or body than it has.
http::Response forged_put(const TestS3& s3, std::string_view signed_body, aws::Time time) {
  const aws::Call call{.method = "PUT", .path = std::string("/") + TestS3::kBucket + "/forged"};
  const aws::Scope scope{s3.url().substr(s3.url().rfind('/') + 1), TestS3::kRegion, "s3"};
  http::Headers headers = aws::signed_headers(call, aws::payload_hash(signed_body), scope,
                                              {TestS3::kAccessKey, Secret(TestS3::kSecretKey)}, time);
  headers.erase("host");
  return http::Client({.origin = s3.url(), .tls = {.ca = s3.ca()}})
      .send({.method = "PUT", .target = call.target(), .headers = headers, .body = "sent"});
}

TEST_CASE("MinIO over TLS keeps the contract of a store, checks what it gets, and its refusals are told clearly") {
  if (!TestS3::is_installed()) return;
  const TestS3 s3(true);
  const auto objects = store::s3_store(options_for(s3));
  check_store_contract(*objects);

  const std::string pack = random_bytes(17 << 20);
  auto other = std::async([&] { objects->put("packs/2", pack, {}); });
  objects->put("packs/1", pack, {});
  other.get();
  CHECK((objects->get("packs/1", {}, {}) == pack));
  CHECK((objects->get("packs/2", store::Range{(8 << 20) - 5, 10}, {}) == pack.substr((8 << 20) - 5, 10)));
  CHECK(s3.objects() == std::vector<std::string>{"Ours/packs/1", "Ours/packs/2"});

  const aws::Time now = std::chrono::system_clock::now();
  CHECK_THAT(forged_put(s3, "meant", now).body, contains("XAmzContentSHA256Mismatch"));
  const http::Response late = forged_put(s3, "sent", now - 1h);
  CHECK(aws::Xml::parse(late.body).value()["Code"].text == "RequestTimeTooSkewed");
  CHECK(aws::parse_time(late.headers.at("date")));

  CHECK_THAT(failure_of_put(options_for(s3, "another-secret")),
             contains("store_refused") && contains("SignatureDoesNotMatch") && contains("AWS credentials"));
  store::S3Options wrong = options_for(s3);
  wrong.region = "us-west-2";
  CHECK_THAT(failure_of_put(wrong), contains("is in the region eu-west-1, and not in us-west-2"));
  wrong = options_for(s3);
  wrong.bucket = "missing";
  CHECK_THAT(failure_of_put(wrong), contains("NoSuchBucket"));
  CHECK(error_of([&] { store::s3_store(wrong)->find("a", {}); }).code() == "store_refused");
  wrong = options_for(s3);
  wrong.ca.clear();
  CHECK_THAT(failure_of_put(wrong), contains("store_unreachable") && contains("trusted certificate"));
}

TEST_CASE("a bucket is reached as a virtual host, and a call outlasts the server's restart and ends on a frozen one") {
  if (!TestS3::is_installed()) return;
  TestS3 s3;
  store::S3Options options = options_for(s3);
  options.patience = {.tries = 1000, .first_pause = 10ms, .in_all = 10min};
  const auto objects = store::s3_store(options);
  {
    // As the proxy, the server itself gets the requests for a name that no resolver knows.
    setenv("http_proxy", s3.url().c_str(), 1);
    const Undo unset([] { unsetenv("http_proxy"); });
    options.endpoint = std::string("http://") + TestS3::kDomain;
    options.path_style = false;
    check_store_contract(*store::s3_store(options));
  }

  s3.stop();
  auto put = std::async([&] { objects->put("a", "late", {}); });
  s3.start();
  put.get();
  CHECK(objects->get("a", {}, {}) == "late");

  s3.freeze();
  const auto read = [&](const std::stop_token& stop) { objects->get("a", {}, stop); };
  CHECK(error_of([&] { store::within(200ms, "store_unreachable", "it", read); }).code() == "store_unreachable");
}

}  // namespace
}  // namespace space::test
