#pragma once

#include <random>
#include <string>
#include <vector>

#include "planner/manifest/manifest.hpp"
#include "support/policy/matcher.hpp"

namespace space::test {

// Small fleets whose rules meet often: egress.p[0..2] and sandbox.s[0..2].
class RandomPolicies {
 public:
  static constexpr size_t kPolicies = 3;
  static constexpr size_t kSandboxes = 3;

  // What the rules name. Each has its own requests, which fall on every side of every rule.
  enum class About { kHosts, kRequests, kAddresses };

  struct Request {
    std::string host;  // empty for raw TCP to the address
    uint16_t port = 0;
    std::string method = "GET";
    std::string path = "/";
    policy::IpAddress address;  // to which the host leads
    std::string text() const;
  };

  static std::vector<Request> all_requests(About about);
  // The very goals that a node would get.
  static std::vector<policy::Policy> enforced_for(const planner::Manifest& manifest, size_t sandbox);

  RandomPolicies(About about, unsigned seed) : about_(about), random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  // With `like`, most of it stays as it is there. No sandbox has rules that conflict.
  planner::Manifest manifest(const planner::Manifest* like);

 private:
  template <typename Choices>
  auto one_of(const Choices& choices) {
    return choices.at(below(choices.size()));
  }
  policy::Rule rule_for_hosts(bool allows);
  policy::Rule rule_for_requests(bool allows);
  policy::Rule rule_for_addresses(bool allows);
  Json rules(size_t limit, bool allows);
  providers::Resource sandbox(int64_t index);

  About about_;
  std::mt19937 random_;
};

}  // namespace space::test
