#include <fmt/core.h>

#include "support/crypto/certificates.hpp"
#include "support/policy/policy.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

std::string with_policy(std::string_view keys) {
  return fmt::format("{}credentials: {{c: {{}}, d: {{}}}}\negress: {{web: {{{}}}}}\n", head(), keys);
}

std::string stored(std::string_view keys) { return Folder(with_policy(keys)).resource("egress.web").attributes.dump(); }

std::string an_authority() { return crypto::make_authority("test", std::chrono::hours(1)).certificate; }

TEST_CASE("a policy that the first release could read is stored byte for byte as it was") {
  CHECK(stored(R"(allow: [a.test, "a.test:8443", {host: b.test, upstream: "up.test:1"}], deny: ["c.test:22"])") ==
        R"({"allow":["a.test","a.test:8443",{"host":"b.test","ports":[80,443],"upstream":"up.test:1"}],)"
        R"("deny":["c.test:22"]})");
}

TEST_CASE("a rule is stored with the keys that mean something, in one spelling") {
  CHECK(stored("allow: [{host: a.test, methods: [post, HEAD, get], paths: [/b, /%61/**], credential: c, as: basic}]") ==
        R"({"allow":[{"as":"basic","credential":"credential.c","host":"a.test","methods":["GET","POST"],)"
        R"("paths":["/a/**","/b"],"ports":[80,443]}]})");
  CHECK(stored("allow: [{host: a.test, protocol: http, paths: [/a, /**]}], limits: {}") == stored("allow: a.test"));
  CHECK(stored("allow: [{host: a.test, protocol: passthrough}, {range: 10.0.0.1, port: 22}]") ==
        R"({"allow":[{"ports":[22],"protocol":"tcp","range":"10.0.0.1/32"},)"
        R"({"host":"a.test","ports":[443],"protocol":"passthrough"}]})");
  CHECK(stored("deny: [{range: 11.0.0.0/8}, {range: 11.0.0.0/8, port: 80}]") ==
        R"({"deny":[{"ports":[],"range":"11.0.0.0/8"}]})");
  CHECK(stored("limits: {connections: 9, rate: 60/minute, bandwidth: 1024 KiB}") ==
        R"({"limits":{"bandwidth":"1MiB/s","connections":9,"rate":"60/min"}})");
}

TEST_CASE("a rule's credential is an edge, and its goal has the limits") {
  const Folder folder(with_policy("allow: [{host: a.test, credential: c}], limits: {bandwidth: 2KiB/s}"));
  const auto goal = from_json<policy::Policy>(folder.goal("egress.web"));

  CHECK(folder.resource("egress.web").uses.at(0).text() == "credential.c");
  CHECK(goal.allow.at(0).credential == "credential.c");
  CHECK(goal.limits.bandwidth == 2048);
}

TEST_CASE("a key that works out to null is left out, unless that would mean any") {
  CHECK(stored("allow: [{host: a.test, ca: '${{ null }}', credential: '${{ null }}'}]") == stored("allow: a.test"));
  CHECK_THAT(Folder(with_policy("allow: [{host: a.test, paths: '${{ null }}'}]")).report(), contains("paths is empty"));
  CHECK_THAT(Folder(with_policy("allow: [{host: a.test, credential: }]")).report(), contains("has no value"));
}

TEST_CASE("each mistake in a rule is reported with what to do") {
  const Folder folder(head() + R"(credentials: {c: {}, d: {}}
egress:
  keys:
    allow:
      - {host: a.test, methods: []}
      - {host: a.test, paths: null}
      - {host: a.test, methods: [ANY]}
      - {host: a.test, paths: ["/files/*.whl"]}
      - {host: "*", credential: c}
      - {host: "*", range: 10.0.0.0/8}
      - {host: a.test, protocol: passthrough, methods: [GET], credential: c}
      - {host: a.test, protocol: tcp}
      - {host: a.test, as: basic}
      - {host: a.test, credential: e}
      - {host: b.test, range: 0.0.0.0/0}
      - {range: 10.1.2.3/8, port: 22}
      - {range: 10.0.0.0/8, port: 443, paths: [/a]}
    deny:
      - {host: a.test, methods: [DELTE]}
      - {host: a.test, range: 10.0.0.0/8}
      - {host: a.test, credential: c}
    limits: {connections: 0, rate: 60, bandwidth: 10Mb/s}
  overlaps:
    allow:
      - {host: "*.a.test", credential: c}
      - {host: x.a.test, paths: [/x], credential: d}
      - {host: b.test, protocol: passthrough}
      - {host: b.test}
  unseen:
    allow: [{host: a.test, protocol: passthrough}]
    deny: [{host: a.test, paths: [/admin/**]}]
  by-address:
    allow: [{range: 0.0.0.0/0, port: 443}]
    deny: [a.test]
)");

  check_golden("manifest/rules.txt", folder.report());
}

TEST_CASE("a ca is read as people save it, and is a local file of its policy") {
  const std::string first = an_authority();
  const std::string second = an_authority();
  const Folder folder(with_policy("allow: [{host: a.test, ca: ./ca.pem}]"));
  folder.write("ca.pem", first + second);
  const providers::Resource clean = folder.resource("egress.web");
  std::string utf16 = "\xFF\xFE";
  for (const char byte : fmt::format("subject=test\n{0}\n{1}{1}", second, first)) {
    utf16 += byte == '\n' ? std::string("\r\0\n\0", 4) : std::string{byte, '\0'};
  }
  folder.write("ca.pem", utf16);

  CHECK(folder.resource("egress.web").attributes == clean.attributes);
  CHECK(clean.uploads.at(0).file.filename() == "ca.pem");
  CHECK_THAT(from_json<policy::Policy>(folder.goal("egress.web")).allow.at(0).ca, contains(first) && contains(second));
}

TEST_CASE("a ca that holds a key, no certificate or a damaged one is refused, and is not quoted") {
  const crypto::Certified authority = crypto::make_authority("test", std::chrono::hours(1));
  const Folder folder(with_policy("allow: [{host: a.test, ca: ./ca.pem}]"));
  const auto report_of = [&](const std::string& bytes) {
    folder.write("ca.pem", bytes);
    return folder.report();
  };

  CHECK_THAT(report_of(authority.certificate + authority.key),
             contains("holds a private key") && !contains(authority.key.substr(30, 40)));
  CHECK_THAT(report_of("hello"), contains("holds no certificate"));
  CHECK_THAT(report_of(authority.certificate.substr(0, 200)), contains("is damaged"));
  CHECK_THAT(report_of(std::string(600'000, 'a')), contains("limit of 512KiB"));
  CHECK_THAT(Folder(with_policy("allow: [{host: a.test, ca: ../ca.pem}]")).report(), contains("outside"));
}

TEST_CASE("a list with too many paths is refused") {
  std::string paths;
  for (int index = 0; index <= 5000; ++index) paths += fmt::format("/p{}, ", index);

  CHECK_THAT(Folder(with_policy("allow: [{host: a.test, paths: [" + paths + "]}]")).report(),
             contains("limit of 5000 paths"));
}

}  // namespace
}  // namespace space::test
