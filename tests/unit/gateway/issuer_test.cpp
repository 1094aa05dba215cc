#include "agent/gateway/issuer.hpp"

#include <fmt/core.h>

#include "support/crypto/certificates.hpp"
#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

crypto::Certified authority() { return crypto::make_authority("test", 24h); }

TEST_CASE("a certificate is used again until it is old, or the clock is put back") {
  const auto made = authority();
  Issuer issuer(made.certificate, Secret(made.key));
  const auto now = std::chrono::system_clock::now();
  CHECK_FALSE(issuer.has_certificate("good.test", now));
  issuer.accept("good.test", kHttp2, now);
  CHECK(issuer.has_certificate("good.test", now + 1h));
  CHECK_FALSE(issuer.has_certificate("other.test", now));
  CHECK_FALSE(issuer.has_certificate("good.test", now - 24h));

  const auto later = now + Issuer::kRenewAfter;
  CHECK_FALSE(issuer.has_certificate("good.test", later));
  issuer.accept("good.test", kHttp2, later);
  CHECK(issuer.has_certificate("good.test", later));
}

TEST_CASE("slow: the certificate that was used least lately makes room for a new one") {
  const auto made = authority();
  Issuer issuer(made.certificate, Secret(made.key));
  auto now = std::chrono::system_clock::now();
  for (size_t index = 0; index < Issuer::kMaxCertificates; ++index) {
    issuer.accept("favourite.test", "", now += 1s);
    issuer.accept(fmt::format("host-{}.test", index), "", now += 1s);
  }
  CHECK(issuer.has_certificate("favourite.test", now));
  CHECK(issuer.has_certificate("host-1.test", now));
  CHECK_FALSE(issuer.has_certificate("host-0.test", now));
}

TEST_CASE("an authority with another's key is refused") {
  CHECK(test::error_of([] { Issuer(authority().certificate, Secret(authority().key)); }).code() == "bad_certificate");
}

}  // namespace
}  // namespace space::gateway
