#include "tests/unit/fleet/random_policies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/diff/lookup.hpp"
#include "providers/registry.hpp"

namespace space::test {
namespace {

using policy::HostPattern;
using policy::IpAddress;
using policy::Rule;
using Request = RandomPolicies::Request;

constexpr std::array<uint16_t, 3> kPorts{80, 443, 8443};
constexpr std::array kRanges{"0.0.0.0/0",  "10.0.0.0/8",     "10.0.0.0/9",      "10.128.0.0/9", "10.1.0.0/16",
                             "11.0.0.0/8", "169.254.0.0/16", "169.254.169.254", "::/0",         "fd00::/8"};
constexpr std::array kAddresses{"10.0.0.1", "10.1.0.1",  "10.200.0.1",      "11.0.0.1",
                                "12.0.0.1", "127.0.0.1", "169.254.169.254", "169.254.0.1",
                                "2a00::1",  "fd00::1",   "fd00:ec2::254",   "fc00::1"};

// Each of `parts` added to each so far, until there are `count`.
template <typename Add>
std::vector<std::string> grown(std::string root, size_t count, Add add) {
  std::vector<std::string> all{std::move(root)};
  for (size_t at = 0; all.size() < count; ++at) {
    for (const char* part : {"a", "b", "z"}) all.push_back(add(all[at], part));
  }
  return all;
}

// Rules name only a and b, to two levels, so z and a third level stand for all the rest.
std::vector<Request> requests_for_hosts() {
  std::vector<Request> requests;
  std::vector<std::string> hosts =
      grown("test", 40, [](const std::string& host, const char* label) { return label + ('.' + host); });
  hosts.emplace_back("elsewhere");
  for (const std::string& host : hosts) {
    for (const uint16_t port : kPorts) requests.push_back({.host = host, .port = port});
  }
  return requests;
}

std::vector<Request> requests_for_paths() {
  std::vector<Request> requests;
  for (const std::string& path :
       grown("", 40, [](const std::string& above, const char* name) { return above + '/' + name; })) {
    for (const char* host : {"a.test", "z.test"}) {
      for (const char* method : {"GET", "HEAD", "POST", "PUT"}) {
        requests.push_back({host, 443, method, path + '/'});
        if (!path.empty()) requests.push_back({host, 443, method, path});
      }
    }
  }
  return requests;
}

}  // namespace

std::string Request::text() const { return fmt::format("{} {}:{}{} at {}", method, host, port, path, address.text()); }

std::vector<Request> RandomPolicies::all_requests(About about) {
  std::vector<Request> requests;
  if (about != About::kAddresses) {
    requests = about == About::kHosts ? requests_for_hosts() : requests_for_paths();
    for (Request& request : requests) request.address = *IpAddress::parse("12.0.0.1");
    return requests;
  }
  for (const char* host : {"", "a.test", "z.test"}) {
    for (const char* address : kAddresses) {
      for (const uint16_t port : {80, 443})
        requests.push_back({.host = host, .port = port, .address = *IpAddress::parse(address)});
    }
  }
  return requests;
}

std::vector<policy::Policy> RandomPolicies::enforced_for(const planner::Manifest& manifest, size_t sandbox) {
  std::vector<policy::Policy> policies;
  for (const providers::Address& used : manifest.resources.at(kPolicies + sandbox).uses) {
    const providers::Resource& resource = manifest.resources.at(planner::index_of(manifest.resources, used));
    policies.push_back(from_json<policy::Policy>(providers::builtin_kinds().at("egress").goal(resource, {})));
  }
  return policies;
}

planner::Manifest RandomPolicies::manifest(const planner::Manifest* like) {
  while (true) {
    planner::Manifest made{.fleet = "test"};
    for (size_t index = 0; index < kPolicies; ++index) {
      made.resources.push_back({.address = {.kind = "egress", .name = "p", .key = static_cast<int64_t>(index)},
                                .attributes = Json::object({{"allow", rules(4, true)}, {"deny", rules(3, false)}})});
    }
    for (size_t index = 0; index < kSandboxes; ++index) made.resources.push_back(sandbox(static_cast<int64_t>(index)));
    for (size_t index = 0; like != nullptr && index < made.resources.size(); ++index) {
      if (below(3) != 0) made.resources[index] = like->resources[index];
    }
    const auto is_sound = [&](size_t index) { return policy::find_conflicts(enforced_for(made, index)).empty(); };
    if (std::ranges::all_of(std::array<size_t, kSandboxes>{0, 1, 2}, is_sound)) return made;
  }
}

Rule RandomPolicies::rule_for_hosts(bool allows) {
  std::string host = "test";
  for (size_t depth = below(3); depth > 0; --depth) host.insert(0, below(2) == 0 ? "a." : "b.");
  Rule rule{.host = HostPattern::parse(below(2) == 0 ? "*." + host : host)};
  if (below(2) == 0) rule.ports = {one_of(kPorts)};
  if (!allows && below(8) == 0) rule.ports.clear();
  if (below(16) == 0) {
    rule.host = HostPattern::parse("*");
  } else if (allows && below(6) == 0) {
    rule.upstream = fmt::format("up{}.test:80", below(2));
  } else if (allows && below(8) == 0) {
    rule.protocol = below(2) == 0 ? policy::Protocol::kTcp : policy::Protocol::kPassthrough;
  } else if (allows && below(8) == 0) {
    rule.ca = fmt::format("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", below(2));
  }
  return rule;
}

Rule RandomPolicies::rule_for_requests(bool allows) {
  Rule rule{.host = HostPattern::parse(below(2) == 0 ? "a.test" : "*.test"), .ports = {443}};
  if (allows && below(12) == 0) {
    rule.protocol = policy::Protocol::kPassthrough;
    return rule;
  }
  for (const char* method : {"GET", "HEAD", "POST"}) {
    if (below(4) == 0) rule.methods.emplace_back(method);
  }
  for (size_t count = allows ? below(3) : 1 + below(2) - (below(8) == 0 ? 1 : 0); count > 0; --count) {
    std::string path;
    for (size_t depth = below(3); depth > 0; --depth) path += one_of(std::array{"/a", "/b", "/*"});
    path += one_of(std::array{"", "/", "/**"});
    rule.paths.push_back(policy::PathPattern::parse(path.empty() ? "/" : path));
  }
  if (allows && below(4) == 0) {
    rule.credential = below(4) == 0 ? "credential.x" : "credential.y";
    if (below(6) == 0) rule.as = policy::CredentialForm::kBasic;
  }
  return rule;
}

Rule RandomPolicies::rule_for_addresses(bool allows) {
  Rule rule{.range = policy::AddressRange::parse(one_of(kRanges))};
  if (below(2) == 0) rule.ports = {443};
  if (!allows) {
    if (below(2) == 0) rule.ports.clear();
    return below(12) == 0 ? Rule{.host = HostPattern::parse("*"), .ports = rule.ports} : rule;
  }
  if (below(2) == 0) {
    rule.protocol = policy::Protocol::kTcp;
    return rule;
  }
  rule.host = HostPattern::parse(below(2) == 0 ? "a.test" : "*.test");
  if (below(3) == 0) rule.range.reset();
  return rule;
}

Json RandomPolicies::rules(size_t limit, bool allows) {
  constexpr std::array kMakers{&RandomPolicies::rule_for_hosts, &RandomPolicies::rule_for_requests,
                               &RandomPolicies::rule_for_addresses};
  Json items = Json::array();
  for (size_t count = below(limit); count > 0; --count) {
    items.push_back(to_json((this->*kMakers.at(static_cast<size_t>(about_)))(allows)));
  }
  return items;
}

providers::Resource RandomPolicies::sandbox(int64_t index) {
  providers::Resource made{.address = {.kind = "sandbox", .name = "s", .key = index},
                           .attributes = Json::object({{"cpus", 1}, {"disk", "1GiB"}, {"memory", "1GiB"}})};
  for (size_t policy = 0; policy < kPolicies; ++policy) {
    if (below(3) != 0) made.uses.push_back({.kind = "egress", .name = "p", .key = static_cast<int64_t>(policy)});
  }
  if (!made.uses.empty()) made.attributes.set("egress", to_json(made.uses));
  return made;
}

}  // namespace space::test
