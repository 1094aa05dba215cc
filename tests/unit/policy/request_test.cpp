#include "support/base/text.hpp"
#include "support/policy/matcher.hpp"
#include "tests/kit/catch.hpp"

namespace space::policy {
namespace {

using test::contains;
using Policies = std::vector<Policy>;

// One policy, from lists of rules in JSON.
Policies policy_of(const std::string& allow, const std::string& deny = "") {
  return {
      from_json<Policy>(Json::parse(R"({"name": "egress.a", "allow": [)" + allow + R"(], "deny": [)" + deny + "]}"))};
}

Decision ask(const Policies& policies, std::string_view method, std::string_view target) {
  return decide(policies, {"a.test", 443, method, normalize_path(target)});
}

IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

TEST_CASE("a request needs one rule with both its method and its path, and GET includes HEAD") {
  const Policies policies = policy_of(R"({"host": "a.test", "methods": ["GET"], "paths": ["/pub/**"]},
                                         {"host": "a.test", "methods": ["POST"], "paths": ["/in"]})");
  CHECK(explain(ask(policies, "HEAD", "/pub/x"), policies) == "allowed by egress.a (GET a.test/pub/**)");
  CHECK(ask(policies, "POST", "/in").allowed());
  CHECK(ask(policies, "POST", "/pub/x").verdict == Verdict::kUnlisted);
  CHECK(ask(policies, "get", "/pub/x").verdict == Verdict::kUnlisted);
  CHECK(decide(policies, "a.test", 443).allowed());
}

TEST_CASE("a deny of some requests leaves the connection and the others") {
  const Policies policies =
      policy_of(R"({"host": "a.test"})", R"({"host": "*.test", "methods": ["GET"], "paths": ["/admin/**"]})");
  for (const char* method : {"GET", "HEAD", "get"}) CHECK(ask(policies, method, "/Admin/").verdict == Verdict::kDenied);
  CHECK(ask(policies, "POST", "/admin").allowed());
  CHECK(allows_host(policies, "a.test"));
}

TEST_CASE("an ambiguous path is refused only where a path decides") {
  const auto verdict = [](const std::string& allow, const std::string& deny = "") {
    return ask(policy_of(allow, deny), "GET", "/@scope%2fname").verdict;
  };
  const std::string whole = R"({"host": "a.test"})";
  const std::string part = R"({"host": "a.test", "paths": ["/x/**"]})";
  const std::string part_with_credential = R"({"host": "a.test", "paths": ["/x/**"], "credential": "credential.c"})";
  CHECK(verdict(whole) == Verdict::kAllowed);
  CHECK(verdict(join({part, whole}, ",")) == Verdict::kAllowed);
  CHECK(verdict(part_with_credential + R"(, {"host": "a.test", "credential": "credential.c"})") == Verdict::kAllowed);
  CHECK(verdict(whole, R"({"host": "a.test", "methods": ["PUT"], "paths": ["/x"]})") == Verdict::kAllowed);
  CHECK(verdict(part) == Verdict::kAmbiguous);
  CHECK(verdict(whole, part) == Verdict::kAmbiguous);
  CHECK(verdict(join({whole, part_with_credential}, ",")) == Verdict::kAmbiguous);
  CHECK(verdict(R"({"host": "a.test", "methods": ["PUT"], "paths": ["/x"]})") == Verdict::kUnlisted);
  const Policies policies = policy_of(part);
  CHECK_THAT(explain(ask(policies, "GET", "/x/../y"), policies), contains("refused by egress.a (a.test/x/**), since"));
}

TEST_CASE("a credential goes only with its rule's requests, and never to another rule's upstream") {
  const std::string secret = R"({"host": "a.test", "paths": ["/x/**"], "credential": "credential.c"})";
  const Policies policies = policy_of(R"({"host": "*"},)" + secret);
  CHECK(ask(policies, "GET", "/x/1").by.rule->credential == "credential.c");
  CHECK(ask(policies, "GET", "/y").by.rule->credential.empty());
  const Policies disagreeing = policy_of(R"({"host": "a.test", "upstream": "b.test:443"},)" + secret);
  CHECK(ask(disagreeing, "GET", "/x/1").by.rule->credential.empty());
}

TEST_CASE("a deny of some requests closes a port whose requests are not seen") {
  const std::string protocol = GENERATE(as<std::string>(), "passthrough", "tcp");
  const std::string allow = R"({"host": "*.test", "protocol": ")" + protocol + "\"}";
  const Policies policies = policy_of(allow, R"({"host": "a.test", "methods": ["DELETE"]})");
  CHECK(decide(policies, "a.test", 443).verdict == Verdict::kDenied);
  CHECK_FALSE(allows_host(policies, "a.test"));
  CHECK(decide(policies, "b.test", 443).allowed());
}

TEST_CASE("a range opens a refused address only from inside the range that refuses it") {
  const std::array own{address("10.0.0.5"), address("11.0.0.1"), address("127.0.0.1")};
  const auto opened = [&](const char* range, const char* text) {
    return opens(AddressRange::parse(range), address(text), own);
  };
  CHECK(opened("0.0.0.0/0", "11.0.0.2"));
  for (const char* text : {"10.0.0.1", "127.0.0.1", "169.254.169.254", "168.63.129.16", "11.0.0.1", "2a00::1"}) {
    CHECK_FALSE(opened("0.0.0.0/0", text));
  }
  for (const char* text : {"::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1"}) {
    CHECK_FALSE(opened("::/0", text));
    CHECK_FALSE(opened("::/3", text));
  }
  for (const char* text : {"10.0.0.1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1"}) CHECK(opened("10.0.0.0/8", text));
  CHECK_FALSE(opened("10.0.0.0/7", "10.0.0.1"));
  CHECK_FALSE(opened("10.0.0.0/8", "10.0.0.5"));
  CHECK_FALSE(opened("169.254.0.0/16", "169.254.169.254"));
  CHECK(opened("10.0.0.5", "10.0.0.5"));
  CHECK(opened("169.254.169.254", "169.254.169.254"));
  CHECK(opened("127.0.0.0/8", "127.0.0.1"));
}

TEST_CASE("a host's range is for that host and port, and a denied range holds for all") {
  const Policies policies = policy_of(R"({"host": "a.test", "ports": [443], "range": "10.0.0.0/8"},
                                         {"host": "*", "range": "10.0.0.0/8"},
                                         {"range": "10.0.0.0/8", "ports": [5432], "protocol": "tcp"})",
                                      R"({"range": "10.9.0.0/16", "ports": []}, {"range": "11.0.0.0/8", "ports": []})");
  CHECK_FALSE(why_refused(policies, "a.test", 443, address("10.0.0.1")));
  CHECK(why_refused(policies, "a.test", 80, address("10.0.0.1")) == "a private address");
  CHECK(why_refused(policies, "b.test", 443, address("10.0.0.1")) == "a private address");
  CHECK(why_refused(policies, "a.test", 443, address("10.9.0.1")) == "an address that egress.a denies (10.9.0.0/16)");
  CHECK(why_refused(policies, "b.test", 443, address("64:ff9b::11.0.0.1")));
  CHECK(decide(policies, address("10.0.0.1"), 5432).allowed());
  CHECK(decide(policies, address("10.9.0.1"), 5432).verdict == Verdict::kDenied);
  CHECK(decide(policies, address("10.0.0.1"), 443).verdict == Verdict::kUnlisted);
  CHECK(decide(policies, address("12.0.0.1"), 443).verdict == Verdict::kUnlisted);
}

TEST_CASE("a range has one spelling, and a doubtful one is refused") {
  CHECK(AddressRange::parse("10.1.2.3").text() == "10.1.2.3/32");
  CHECK(AddressRange::parse("::ffff:10.0.0.0/104").text() == "10.0.0.0/8");
  CHECK(AddressRange::parse("FD00:0::/8").text() == "fd00::/8");
  CHECK(AddressRange::parse("10.255.0.0/16").after() == address("11.0.0.0"));
  CHECK_FALSE(AddressRange::parse("240.0.0.0/4").after());
  CHECK_THAT(test::error_of([] { AddressRange::parse("10.1.2.3/8"); }).remedy(), contains("10.0.0.0/8"));
  for (const char* text :
       {"", "10/8", "10.0.0.0/33", "10.0.0.0/", "010.0.0.0/8", "a.test", "64:ff9b::/96", "::ffff:0:0/90"}) {
    CHECK(test::error_of([&] { AddressRange::parse(text); }).code() == "bad_range");
  }
}

TEST_CASE("overlapping rules conflict over protocols, authorities, lent ranges and credentials") {
  const auto conflicts = [](const std::string& first, const std::string& second) {
    return !find_conflicts(policy_of(R"({"host": "*.test", )" + first + R"(}, {"host": "a.test", )" + second + '}'))
                .empty();
  };
  const std::string plain = R"("ports": [443])";
  CHECK(conflicts(plain, R"("protocol": "passthrough")"));
  CHECK_FALSE(conflicts(plain, R"("protocol": "tcp", "ports": [22])"));
  CHECK(conflicts(plain, R"("ca": "pem")"));
  CHECK_FALSE(conflicts(plain, R"("range": "10.0.0.0/8")"));
  CHECK(conflicts(plain, R"("range": "10.0.0.0/8", "methods": ["GET"])"));
  CHECK_FALSE(conflicts(plain, R"("credential": "x")"));
  CHECK(conflicts(R"("credential": "y", "methods": ["GET"])", R"("credential": "x", "methods": ["HEAD"])"));
  CHECK(conflicts(R"("credential": "x", "as": "basic")", R"("credential": "x")"));
  CHECK_FALSE(conflicts(R"("credential": "y", "paths": ["/y/**"])", R"("credential": "x", "paths": ["/x/**"])"));
}

TEST_CASE("a rate has one spelling, and the lowest of each limit holds") {
  CHECK(Rate::parse("60 / Minute").text() == "60/min");
  CHECK(Rate::parse("500/360m").text() == "500/6h");
  for (const char* text : {"60", "0/s", "-1/s", "1/week", "1/2d", "1/0s", "1/"}) {
    CHECK(test::error_of([&] { Rate::parse(text); }).code() == "bad_rate");
  }
  const Policies policies{{.limits = {.connections = 5, .rate = Rate::parse("2/s")}},
                          {.limits = {.connections = 9, .rate = Rate::parse("60/min"), .bandwidth = 1024}}};
  CHECK(limits_of(policies) == Limits{5, Rate::parse("60/min"), 1024});
}

}  // namespace
}  // namespace space::policy
