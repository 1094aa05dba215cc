#include <fmt/core.h>

#include <random>

#include "providers/registry.hpp"
#include "tests/unit/fleet/reviewed.hpp"

// The oracle is policy::decide() on the very goals that a node would get, as the gateway calls it.
namespace space::test {
namespace {

using providers::Address;

constexpr int kPolicies = 3;
constexpr int kSandboxes = 3;
constexpr std::array<uint16_t, 3> kPorts{80, 443, 8443};

struct Request {
  std::string host;
  uint16_t port;
};

// Rules name only a and b, to two levels. With z and a third level, these requests fall on every side of every rule.
std::vector<Request> all_requests() {
  Lines hosts{"test"};
  for (size_t at = 0; hosts.size() < 40; ++at) {
    for (const char* label : {"a.", "b.", "z."}) hosts.push_back(label + hosts[at]);
  }
  std::vector<Request> requests;
  for (const std::string& host : hosts) {
    for (const uint16_t port : kPorts) requests.push_back({host, port});
  }
  return requests;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }

  // With `like`, most of it stays as it is there.
  planner::Manifest manifest(const planner::Manifest* like) {
    planner::Manifest made{.fleet = "test"};
    for (int64_t index = 0; index < kPolicies; ++index) {
      made.resources.push_back({.address = {.kind = "egress", .name = "p", .key = index},
                                .attributes = Json::object({{"allow", rules(5, true)}, {"deny", rules(3, false)}})});
    }
    for (int64_t index = 0; index < kSandboxes; ++index) made.resources.push_back(sandbox(index));
    for (size_t index = 0; like != nullptr && index < made.resources.size(); ++index) {
      if (below(3) != 0) made.resources[index] = like->resources[index];
    }
    return made;
  }

 private:
  Json rules(size_t limit, bool may_redirect) {
    Json items = Json::array();
    for (size_t count = below(limit); count > 0; --count) {
      std::string host = "test";
      for (size_t depth = below(3); depth > 0; --depth) host.insert(0, below(2) == 0 ? "a." : "b.");
      policy::Rule rule{.host = policy::HostPattern::parse(below(2) == 0 ? "*." + host : host)};
      if (below(2) == 0) rule.ports = {kPorts.at(below(kPorts.size()))};
      if (may_redirect && below(6) == 0) rule.upstream = fmt::format("up{}.test:80", below(2));
      items.push_back(to_json(rule));
    }
    return items;
  }

  providers::Resource sandbox(int64_t index) {
    providers::Resource made{.address = {.kind = "sandbox", .name = "s", .key = index},
                             .attributes = Json::object({{"cpus", 1}, {"disk", "1GiB"}, {"memory", "1GiB"}})};
    for (int64_t policy = 0; policy < kPolicies; ++policy) {
      if (below(3) != 0) made.uses.push_back({.kind = "egress", .name = "p", .key = policy});
    }
    if (!made.uses.empty()) made.attributes.set("egress", to_json(made.uses));
    return made;
  }

  std::mt19937 random_;
};

std::vector<policy::Policy> enforced_for(const planner::Manifest& manifest, size_t sandbox) {
  std::vector<policy::Policy> policies;
  for (const Address& used : manifest.resources.at(kPolicies + sandbox).uses) {
    const providers::Resource& resource = manifest.resources.at(planner::index_of(manifest.resources, used));
    policies.push_back(from_json<policy::Policy>(providers::builtin_kinds().at("egress").goal(resource, {})));
  }
  return policies;
}

// Where the request leads: its upstream, or "" for the host itself.
std::optional<std::string> destination(const std::vector<policy::Policy>& policies, const Request& request) {
  const policy::Decision decision = policy::decide(policies, request.host, request.port);
  return decision.allowed() ? std::optional(decision.by.rule->upstream) : std::nullopt;
}

bool holds(const planner::Reach& reach, const Request& request) {
  const auto matches = [&](const std::string& text) { return policy::HostPattern::parse(text).matches(request.host); };
  return std::ranges::count(reach.ports, request.port) != 0 && matches(reach.host) &&
         std::ranges::none_of(reach.except, matches);
}

bool names(const planner::Addresses& addresses, size_t sandbox) {
  return std::ranges::any_of(addresses,
                             [&](const Address* at) { return std::cmp_equal(std::get<int64_t>(at->key), sandbox); });
}

// The upstream of each destination that the plan reports for the request.
Lines reported(const planner::Review& review, planner::Direction direction, size_t sandbox, const Request& request) {
  Lines upstreams;
  for (const planner::AccessChange& change : review.access) {
    if (change.direction != direction || !names(change.addresses, sandbox)) continue;
    for (const planner::Reach& reach : change.reach) {
      if (holds(reach, request)) upstreams.push_back(reach.upstream);
    }
  }
  return upstreams;
}

TEST_CASE("access changes agree with the matcher on random policies and requests") {
  const std::vector<Request> requests = all_requests();
  int widened = 0;
  constexpr unsigned kRounds = 300;
  for (unsigned seed = 0; seed < kRounds; ++seed) {
    Dice dice(seed);
    const planner::Manifest before = dice.manifest(nullptr);
    const Reviewed reviewed(before, dice.manifest(&before));
    bool gains = false;
    Lines wrong;
    for (size_t sandbox = 0; sandbox < kSandboxes; ++sandbox) {
      const auto old_policies = enforced_for(before, sandbox);
      const auto new_policies = enforced_for(reviewed.manifest, sandbox);
      for (const Request& request : requests) {
        const auto was = destination(old_policies, request);
        const auto now = destination(new_policies, request);
        const auto if_changed = [&](const auto& side) { return side && was != now ? Lines{*side} : Lines(); };
        gains = gains || !if_changed(now).empty();
        if (reported(reviewed.review(), planner::Direction::kGain, sandbox, request) != if_changed(now) ||
            reported(reviewed.review(), planner::Direction::kLose, sandbox, request) != if_changed(was)) {
          wrong.push_back(fmt::format("{} {}:{}", sandbox, request.host, request.port));
        }
      }
    }
    CAPTURE(seed, wrong);
    REQUIRE(wrong.empty());
    REQUIRE(reviewed.widens() == gains);
    widened += gains ? 1 : 0;
  }
  CHECK(widened > 30);
  CHECK(kRounds - widened > 30);
}

// The rule that the matcher names, or nothing where the sandbox passes the check.
std::optional<planner::RuleAt> fault_of(const std::vector<policy::Policy>& policies, const Request& request,
                                        bool wanted) {
  const policy::Decision decision = policy::decide(policies, request.host, request.port);
  if (decision.allowed() == wanted) return std::nullopt;
  if (decision.by.rule == nullptr) return planner::RuleAt();
  return planner::RuleAt{decision.by.policy->name, wanted ? "deny" : "allow", decision.by.rule->host.text()};
}

TEST_CASE("checks agree with the matcher on random policies and requests, and name its rule") {
  const std::vector<Request> requests = all_requests();
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    planner::Manifest manifest = dice.manifest(nullptr);
    const Request& request = requests[dice.below(requests.size())];
    const std::string url = fmt::format("https://{}:{}/", request.host, request.port);
    manifest.checks = {{"check.can", planner::CheckType::kCanReach, {"*"}, url},
                       {"check.cannot", planner::CheckType::kCannotReach, {"sandbox.s"}, url}};

    for (const planner::CheckResult& result : planner::run_checks(manifest, manifest.resources)) {
      for (size_t sandbox = 0; sandbox < kSandboxes; ++sandbox) {
        std::optional<planner::RuleAt> named;
        for (const planner::Culprit& culprit : result.culprits) {
          if (names(culprit.addresses, sandbox)) named = culprit.ruling.rule;
        }
        CAPTURE(seed, url, sandbox, result.check->name);
        const bool wanted = result.check->type == planner::CheckType::kCanReach;
        REQUIRE((named == fault_of(enforced_for(manifest, sandbox), request, wanted)));
      }
    }
  }
}

}  // namespace
}  // namespace space::test
