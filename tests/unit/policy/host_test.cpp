#include "support/policy/policy.hpp"
#include "tests/kit/catch.hpp"

namespace space::policy {
namespace {

using namespace std::string_literals;
using test::contains;

std::string refusal_of(const std::string& text) {
  const Error error = test::error_of([&] { HostPattern::parse(text); });
  CHECK(error.code() == "bad_host");
  return error.cause() + ": " + error.remedy();
}

TEST_CASE("a host has one spelling") {
  CHECK(HostPattern::parse("API.Example.COM.").text() == "api.example.com");
  CHECK(HostPattern::parse("*.Example.com").text() == "*.example.com");
  for (const char* text : {"mirror", "_acme.example.com", "xn--bcher-kva.test", "1.example.com", "*.test"}) {
    CHECK(HostPattern::parse(text).text() == text);
  }
}

TEST_CASE("a mistaken host is refused with what to write instead") {
  CHECK_THAT(refusal_of("https://pkg.example.com:8443/simple"), contains("write the host alone: pkg.example.com"));
  CHECK_THAT(refusal_of("*.*"), contains("the whole public internet"));
  CHECK_THAT(refusal_of("bücher.test"), contains("xn--"));
  CHECK_THAT(refusal_of("example.com:8443"), contains("has a port"));
  CHECK_THAT(refusal_of("example.com/a"), contains("has a path"));
  CHECK_THAT(refusal_of(".example.com"), contains("*.example.com"));
  CHECK_THAT(refusal_of(""), contains("empty"));
  for (const char* text : {"*example.com", "api.*.example.com", "*.*.example.com", "example.*"}) {
    CHECK_THAT(refusal_of(text), contains("whole first label"));
  }
  for (const char* text : {"192.0.2.1", "192.0.2.1:80", "192.0.2.0/24", "::1", "[::1]", "127.1", "0x7f000001"}) {
    CHECK_THAT(refusal_of(text), contains("is an address"));
  }
  CHECK_THAT(refusal_of("a\x1b[2J.test"), contains("\\x1b"));
}

TEST_CASE("a look-alike of a name is no host") {
  for (const std::string& text :
       {"good.test@other.test"s, "good.test\0.other.test"s, "g\xd0\xbeod.test"s, "good..test"s, "good.test.."s,
        " good.test"s, "*.good.test"s, "-a.test"s, "."s, ""s, "192.0.2.1"s, "2130706433"s, "good%2etest"s}) {
    CHECK_FALSE(canonical_host(text));
  }
}

TEST_CASE("a name may be as long as DNS allows and no longer") {
  const std::string label(63, 'a');
  const std::string longest = label + "." + label + "." + label + "." + std::string(61, 'a');
  CHECK(canonical_host(longest + ".") == longest);
  CHECK_FALSE(canonical_host(longest + "a"));
  CHECK_FALSE(canonical_host(label + "a.test"));
}

TEST_CASE("a wildcard matches any depth below its name and nothing else") {
  const HostPattern pattern = HostPattern::parse("*.good.test");
  CHECK(pattern.matches("a.good.test"));
  CHECK(pattern.matches("a.b.good.test"));
  for (const char* host : {"good.test", "notgood.test", "a.good.test.other.test"}) CHECK_FALSE(pattern.matches(host));
  CHECK_FALSE(HostPattern::parse("good.test").matches("a.good.test"));
}

TEST_CASE("an upstream has one spelling, and needs a host and a port") {
  CHECK(parse_upstream("Mirror.Test.:080") == "mirror.test:80");
  CHECK(parse_upstream("127.0.0.1:8443") == "127.0.0.1:8443");
  CHECK(parse_upstream("[2001:DB8:0::7]:80") == "[2001:db8::7]:80");
  for (const char* text : {"", "mirror.test", "mirror.test:0", "mirror.test:65536", "http://mirror.test:80", ":80",
                           "::1:80", "[::1]", "[mirror.test]:80", "*.test:80", "127.1:80", "mirror.test:80/a"}) {
    CHECK(test::error_of([&] { parse_upstream(text); }).code() == "bad_upstream");
  }
}

}  // namespace
}  // namespace space::policy
