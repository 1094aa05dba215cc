#include "planner/audit/suggestion.hpp"

#include <fmt/core.h>

#include <random>

#include "agent/journal/recorder.hpp"
#include "planner/manifest/load.hpp"
#include "providers/egress/egress.hpp"
#include "providers/registry.hpp"
#include "support/base/files.hpp"
#include "support/policy/matcher.hpp"
#include "tests/kit/catch.hpp"

namespace space::planner {
namespace {

using policy::Outcome;
using test::contains;
using Refusals = std::vector<wire::AuditEntry>;

wire::AuditEntry refusal(policy::Event event) {
  if (event.outcome == Outcome::kAllowed) event.outcome = Outcome::kUnlisted;
  return journal::entry_of(event, "id", "sandbox.dev");
}

wire::AuditEntry request(std::string method, std::string host, std::string path) {
  return refusal({"https", std::move(host), 443, std::move(method), std::move(path)});
}

// Those of a fleet that has egress.web, with a suggestion as a file of its own.
std::vector<policy::Policy> policies_of(const std::string& web, const std::string& suggested = "") {
  const TemporaryFolder folder;
  write_file(folder.path() / "fleet.yaml", fmt::format("version: 1\nfleet: test\negress: {{web: {}}}\n", web));
  write_file(folder.path() / "suggested.yaml", suggested);
  std::vector<policy::Policy> policies;
  for (const auto& resource : load_manifest(folder.path(), providers::builtin_kinds(), {}).resources) {
    policies.push_back(providers::policy_of(resource.address, resource.attributes));
  }
  return policies;
}

std::string suggested(const std::string& web, const Refusals& refusals) {
  return suggestion_yaml(suggest_rules(refusals, policies_of(web)), "sandbox.dev", "more");
}

TEST_CASE("a suggestion has the narrowest rules, and says what no rule should fix") {
  const std::string web = R"({
    allow: [now.test, {host: api.test, methods: [GET], paths: [/v1/me], upstream: "mirror.test:8443"}],
    deny: [ads.test, {host: git.test, methods: [DELETE]}]})";
  Refusals refusals{refusal({"dns", "pkg.test"}),
                    refusal({"dns", "ads.test"}),
                    refusal({"dns", "now.test"}),
                    refusal({"dns", "git.test"}),
                    refusal({"dns", "1.2.0.192.in-addr.arpa"}),
                    refusal({"tls", "pkg2.test", 8443}),
                    refusal({"tcp", "git.test", 22}),
                    refusal({"tcp", "192.0.2.7", 5432}),
                    request("GET", "now.test", "/"),
                    request("POST", "api.test", "/v1/jobs"),
                    request("PUT", "api.test", "/v1/jobs"),
                    request("DELETE", "git.test", "/repo"),
                    request("GET", "git.test", "/a/../b"),
                    request("TRACE", "git.test", "/"),
                    refusal({.protocol = "https",
                             .host = "inner.test",
                             .port = 443,
                             .outcome = Outcome::kRefusedAddress,
                             .reason = "it leads to a private address"})};
  for (int file = 0; file < 20; ++file) refusals.push_back(request("GET", "git.test", fmt::format("/acme/a/{}", file)));
  refusals.push_back(request("GET", "git.test", "/login"));

  const std::string yaml = suggested(web, refusals);
  test::check_golden("audit/suggestion.yaml", yaml);
  const auto after = policies_of(web, yaml);
  CHECK(policy::find_conflicts(after).empty());
  CHECK(suggest_rules(refusals, after).rules.empty());
}

TEST_CASE("with nothing to allow, a suggestion is a comment") {
  const std::string yaml = suggested("{allow: [now.test]}", {request("GET", "now.test", "/")});
  CHECK(yaml == "# There is no rule to add for sandbox.dev.\n");
  CHECK(policies_of("{allow: [now.test]}", yaml).size() == 1);
}

TEST_CASE("a suggestion is bounded, and keeps the commonest") {
  Refusals refusals;
  for (int number = 0; number < 1000; ++number) {
    refusals.push_back(refusal({"dns", fmt::format("h{}.test", 999 - number)}));
    refusals.push_back(refusal({"dns", fmt::format("local{}", number)}));
  }
  const std::string yaml = suggested("{allow: [now.test]}", refusals);
  CHECK_THAT(yaml,
             contains("h999.test") && !contains("h0.test") && contains("900 rarer rules") && contains("and 970 more"));
  CHECK(yaml.size() < 12'000);
}

TEST_CASE("whatever a guest asks for, the suggestion loads as printed and allows only what was asked") {
  const std::vector<std::string> pieces{"a",
                                        "b",
                                        "/",
                                        "/",
                                        "*",
                                        "**",
                                        "${{ var.x }}",
                                        "$",
                                        "{",
                                        "}",
                                        "\"",
                                        "'",
                                        "\\",
                                        "\n",
                                        "\r",
                                        ": ",
                                        " #",
                                        ",",
                                        "]",
                                        "%2A",
                                        "%",
                                        "&",
                                        "!",
                                        "..",
                                        "\u2028",
                                        "\xff",
                                        ".",
                                        "é",
                                        "%7B",
                                        "---",
                                        "```",
                                        "null",
                                        std::string(1, '\0'),
                                        std::string(600, 'x')};
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed): the same on every run
  const auto text = [&] {
    std::string made;
    for (auto count = random() % 4; count > 0; --count) made += pieces[random() % pieces.size()];
    return made;
  };
  size_t rules = 0;
  for (int round = 0; round < 40; ++round) {
    Refusals refusals;
    for (int count = 0; count < 10; ++count) {
      refusals.push_back(request(random() % 4 == 0 ? text() : "GET", "api.test", "/" + text()));
      refusals.push_back(refusal({"dns", text() + ".test"}));
      refusals.push_back(refusal({"http", text(), 80, text(), text(), Outcome::kMalformed, "", "", "", text()}));
    }
    const std::string yaml = suggested("{allow: [now.test]}", refusals);
    INFO(yaml);
    CHECK_THAT(yaml, !contains("${") && !contains("`"));
    const auto after = policies_of("{allow: [now.test]}", yaml);
    CHECK(suggest_rules(refusals, after).rules.empty());
    CHECK_FALSE(policy::allows_host(after, "unasked.test"));
    CHECK_FALSE(policy::decide(after, {"api.test", 443, "GET", {"/unasked"}}).allowed());
    CHECK_FALSE(policy::decide(after, {"api.test", 443, "POST", {"/"}}).allowed());
    rules += after.front().allow.size();
  }
  CHECK(rules > 40);
}

}  // namespace
}  // namespace space::planner
