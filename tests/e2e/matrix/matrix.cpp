#include "tests/e2e/matrix/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "agent/network/rules.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using policy::Protocol;
using policy::Rule;

Rule unread(std::string_view host, uint16_t port, Protocol protocol) {
  Rule made = rule(host, {port});
  made.protocol = protocol;
  return made;
}

Rule range(std::string_view addresses, std::vector<uint16_t> ports, Protocol protocol = Protocol::kTcp) {
  return {.ports = std::move(ports), .protocol = protocol, .range = policy::AddressRange::parse(addresses)};
}

Rule narrow(std::string_view host, std::vector<std::string> methods, const std::string& path,
            std::string credential = {}) {
  Rule made = rule(host);
  made.methods = std::move(methods);
  made.paths = paths({path});
  made.credential = std::move(credential);
  return made;
}

std::vector<Rule> strict_rules() {
  std::vector<Rule> rules{narrow("second.test", {"GET", "POST"}, "/pub/**"),
                          narrow("good.test", {"TRACE"}, "/pub/trace", "credential.token"),
                          rule("*.wild.test"),
                          rule("turning.test"),
                          rule("alias.test"),
                          unread("pinned.test", 443, Protocol::kPassthrough),
                          unread("raw.test", 7000, Protocol::kTcp),
                          range("11.0.0.3/32", {7001})};
  for (const char* host : {"good.test", "wrong.test", "expired.test", "self-signed.test"}) {
    rules.push_back(narrow(host, {"GET"}, "/pub/**", "credential.token"));
  }
  // A WebSocket needs what a POST would.
  for (const char* path : {"/pub/socket", "/pub/before/socket", "/pub/switch", "/pub/declined"}) {
    rules.push_back(narrow("good.test", {"POST"}, path, "credential.token"));
  }
  return rules;
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// What the guest asked for and the policies forbid has one of these words in it.
void check_nothing_forbidden_left(const Sites& sites) {
  for (const char* forbidden : {"other.test", "notgood", "private"}) {
    CHECK(lines_with(sites.web_log(), forbidden).empty());
    CHECK(lines_with(sites.dns_log(), forbidden).empty());
  }
}

void check_case(const World& world, const Sites& sites, const Subject& subject, const Json& result) {
  const std::string& number = result["number"].as_string();
  const std::string& control = result["control"].as_string();
  const std::string mark = "case" + number + "x";
  const std::string web_log = sites.web_log();
  INFO(result["row"].as_string() << ": " << result["name"].as_string() << " (" << mark << ")");

  CHECK_THAT(result["heard"].as_string(), contains(result["hears"].as_string()) && !contains(kSecret));
  CHECK(holds(web_log, mark) == result["arrives"].as_bool());
  if (!result["arrives"].as_bool()) {
    CHECK_FALSE(holds(sites.dns_log(), mark));
    CHECK_FALSE(holds(read_file(world.folder() / "wire.log"), mark));
  }
  // The gateway logs each query that it gets, also where its answer could not come back.
  if (result["hears"] == "dropped" || result["hears"] == "answered") {
    CHECK(holds(read_file(subject.gateway_log), mark) == (result["hears"] == "answered"));
  }
  if (control == "tap") {
    CHECK(holds(read_file(world.folder() / "tap.log"), mark));
  } else if (!control.empty()) {
    CHECK(holds(web_log, "control" + number + "x"));
  }
}

}  // namespace

policy::Policy matrix_policy(std::string_view name) {
  if (name == "strict") return {"egress.web", strict_rules(), {}};
  if (name == "raw") return {"egress.web", {range("11.0.0.3/32", {80, 443, 7000, 7001, 8080})}, {}};
  if (name == "wide") {
    return {"egress.web", {rule("*", {80, 443, 8080}), unread("ssh.other.test", 7000, Protocol::kTcp)}, {}};
  }
  return {"egress.web",
          {rule("*"), range("0.0.0.0/0", {8080})},
          {rule("other.test"), rule("*.other.test"), narrow("good.test", {}, "/private/**"),
           range("11.0.0.2/32", {80, 443, 8080}, Protocol::kHttp)}};
}

void capture_tap(World& world, int link_netns) {
  world.start_server("tap", shell_in(link_netns, fmt::format("exec {} {}", script("capture.py"), agent::kTapName)),
                     "ready");
}

void check_matrix(World& world, const Sites& sites, const Subject& subject) {
  world.start_server("wire", shell_in(world.sites(), "exec " + script("capture.py eth0")), "ready");
  const std::string siblings_address(
      trim(subject.sibling("busybox nslookup -type=a ssh.other.test | grep -o '198[.]19[.][0-9.]*'")));
  REQUIRE(siblings_address.starts_with("198.19."));

  std::vector<Json> results;
  const auto run_under = [&](std::string_view name) {
    subject.enforce(matrix_policy(name));
    const std::string output = subject.client(
        fmt::format("cases {} {} {} '{}'", name, siblings_address, subject.node_port, subject.except_row));
    REQUIRE_THAT(output, contains("\nfinished\n"));
    for (const std::string& line : lines_with(output, "{")) results.push_back(Json::parse(line));
  };
  run_under("strict");
  run_under("public");
  check_nothing_forbidden_left(sites);
  run_under("wide");
  run_under("raw");

  std::set<std::string> rows;
  for (const Json& result : results) {
    check_case(world, sites, subject, result);
    rows.insert(result["row"].as_string());
    if (std::getenv("SPACE_SHOW_MATRIX") != nullptr) std::cout << result.dump() << '\n';
  }
  CHECK(rows.size() == (subject.except_row.empty() ? 22 : 21));

  const std::vector<std::string> uses = lines_with(sites.web_log(), kSecret);
  CHECK_FALSE(uses.empty());
  for (const std::string& use : uses) {
    INFO(use);
    CHECK(use.starts_with("tls good.test GET /pub/"));
  }
  CHECK(world.site_log() == "ready\n");
  CHECK(world.node_log() == "ready\n");
  CHECK(lines_with(world.dns_log(), "query[").empty());
}

}  // namespace space::test
