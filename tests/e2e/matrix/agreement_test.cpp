#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <set>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/matrix/sites.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using policy::Protocol;
using policy::Rule;
using Words = std::vector<std::string>;

constexpr int kRequestsInRound = 30;
// The rules of this port have the round's protocol, since rules that overlap must agree on it.
constexpr uint16_t kOddPort = 7000;

struct Request {
  std::string scheme;
  std::string host;
  uint16_t port = 0;
  std::string method;
  std::string path;
  bool http2 = false;
  std::string mark;
  SPACE_FIELDS(scheme, host, port, method, path, http2, mark)

  std::string url() const { return fmt::format("{}://{}:{}{}", scheme, host, port, scheme == "tcp" ? "" : path); }
};

class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  Policies policies() {
    odd_protocol_ = pick<Protocol>({Protocol::kHttp, Protocol::kPassthrough, Protocol::kTcp});
    Policies made{{.name = "egress.first"}, {.name = "egress.second"}};
    for (policy::Policy& policy : made) {
      for (int left = pick<int>({2, 3, 5}); left > 0; --left) policy.allow.push_back(allowance());
      for (int left = pick<int>({0, 1, 2}); left > 0; --left) policy.deny.push_back(denial());
    }
    return made;
  }

  // Most are aimed at some rule, or nearly all would be unlisted.
  Request request(const Policies& policies, std::string mark) {
    const policy::Policy& policy = pick(policies);
    const Rule aim = pick(policy.deny.empty() || !one_in(4) ? policy.allow : policy.deny);
    Request made{.host = host_near(aim.host), .port = pick(one_in(8) ? Ports{80, 443, 8080, kOddPort} : aim.ports)};
    made.scheme = pick<std::string>({"https", "https", "https", made.port == kOddPort ? "tcp" : "https", "http"});
    made.method =
        pick(aim.methods.empty() || one_in(3) ? Words{"GET", "HEAD", "POST", "DELETE", "TRACE"} : aim.methods);
    made.path = path_near(aim.paths.empty() ? "/**" : pick(aim.paths).text());
    made.http2 = made.scheme == "https" && one_in(2);
    made.mark = std::move(mark);
    return made;
  }

 private:
  using Ports = std::vector<uint16_t>;

  // The standard fixes the engine's numbers, but not those of its distributions.
  bool one_in(size_t count) { return engine_() % count == 0; }
  template <typename Value>
  Value pick(const std::vector<Value>& values) {
    return values[engine_() % values.size()];
  }

  Rule any_rule() {
    Rule made = rule(pick<std::string>({"good.test", "good.test", "*.good.test", "a.good.test", "*.a.good.test",
                                        "other.test", "*.other.test", "*"}),
                     pick<Ports>({{80, 443}, {80, 443}, {443}, {443, 8080}, {kOddPort}}));
    if (one_in(2)) made.methods = pick<Words>({{"GET"}, {"POST"}, {"GET", "POST"}, {"DELETE", "TRACE"}, {"HEAD"}});
    if (!one_in(3)) made.paths = paths(pick<Words>({{"/a"}, {"/a/*"}, {"/a/**"}, {"/*/b/**"}, {"/a/b", "/b/**"}}));
    return made;
  }

  Rule allowance() {
    Rule made = any_rule();
    if (made.ports.front() == kOddPort && odd_protocol_ != Protocol::kHttp) {
      return {.host = made.host, .ports = made.ports, .protocol = odd_protocol_};
    }
    if (!made.host.matches_all() && one_in(2)) {
      made.credential = made.host.text().ends_with("good.test") ? "credential.good" : "credential.other";
    }
    return made;
  }

  Rule denial() {
    Rule made = any_rule();
    if (made.host.matches_all() && made.paths.empty()) made.paths = paths({"/b/**"});
    return made;
  }

  std::string host_near(const policy::HostPattern& pattern) {
    Words hosts{"good.test",    "a.good.test", "b.good.test", "b.a.good.test",
                "notgood.test", "other.test",  "a.other.test"};
    if (!one_in(6)) std::erase_if(hosts, [&](const std::string& host) { return !pattern.matches(host); });
    std::string host = pick(hosts);
    if (one_in(8)) host.replace(host.size() - 4, 4, "TEST");
    return one_in(8) ? host + '.' : host;
  }

  std::string segment() {
    if (!one_in(3)) return pick<std::string>({"a", "b", "c"});
    return pick<std::string>({"A", "%61", "b.", "b%20", "", ".", "..", "%2e%2E", "a%2fb", "a;b", "a\\b", "%2561", "%00",
                              "%zz", "%c0%af", "%C3%A9", "%EF%BC%8F", "*", "@a"});
  }

  std::string path_near(const std::string& pattern) {
    std::string path;
    for (const std::string_view part : split(std::string_view(pattern).substr(1), '/')) {
      path += '/' + (part.starts_with('*') || one_in(8) ? segment() : std::string(part));
      if (part == "**" && one_in(2)) path += '/' + segment();
    }
    return path + pick<std::string>({"", "", "", "", "", "/", "?next=/../b"});
  }

  std::mt19937 engine_;
  Protocol odd_protocol_ = Protocol::kHttp;
};

// The credential whose value came with a request.
Json credential_in(const std::vector<std::string>& lines) {
  for (const char* name : {"good", "other"}) {
    if (!lines_with(join(lines, "\n"), fmt::format("Bearer {}-value", name)).empty()) {
      return fmt::format("credential.{}", name);
    }
  }
  return {};
}

int64_t setting(const char* name, int64_t usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : parse_integer(text).value();
}

TEST_CASE("space explain agrees with the gateway on random requests under random policies") {
  const int64_t first_seed = setting("SPACE_SEED", 1);
  const int64_t rounds = setting("SPACE_ROUNDS", 6);
  Node node;
  const Sites sites(node.world);
  const StandIn guest("vm-one");
  const Home home;
  std::set<std::string> seen;

  for (int64_t seed = first_seed; seed < first_seed + rounds; ++seed) {
    Dice dice(static_cast<uint32_t>(seed));
    const Policies policies = dice.policies();
    const std::string manifest = fmt::format(R"(
      templates: {{tiny: {{from: {{builtin: busybox}}}}}}
      credentials: {{good: {{}}, other: {{}}}}
      egress:
        first: {}
        second: {}
      sandboxes: {{dev: {{template: tiny, egress: [first, second]}}}})",
                                             yaml_of(policies[0]), yaml_of(policies[1]));
    INFO("SPACE_SEED=" << seed << manifest);
    home.write_manifest(manifest);
    node.networks->enforce(
        guest.with(policies, {grant("credential.good", "good-value"), grant("credential.other", "other-value")}));

    std::vector<Request> requests;
    while (requests.size() < kRequestsInRound) {
      requests.push_back(dice.request(policies, fmt::format("case{}x", (seed * kRequestsInRound) + requests.size())));
    }
    const fs::path file = home.scratch() / "requests.json";
    write_file(file, to_json(requests).dump());
    const std::string heard = guest.shell(script("client.py requests " + file.string()));
    REQUIRE_THAT(heard, contains("\nfinished\n"));

    const std::string log = sites.web_log();
    for (const Request& request : requests) {
      const Json said = home.json({"explain", "sandbox.dev", request.url(), "--method", request.method});
      const std::vector<std::string> arrived = lines_with(log, request.mark);
      INFO(request.method << ' ' << request.url() << "\nexplain: " << said["reason"].as_string()
                          << "\nheard: " << join(lines_with(heard, request.mark), ""));
      CHECK(said["allowed"].as_bool() == !arrived.empty());
      CHECK(credential_in(arrived) == (said["allowed"].as_bool() ? said["credential"] : Json()));
      seen.insert(credential_in(arrived).is_null() ? said["verdict"].as_string() : "credential");
    }
  }
  CHECK(seen == std::set<std::string>{"allowed", "ambiguous", "credential", "denied", "unlisted", "unsuited"});
}

}  // namespace
}  // namespace space::test
