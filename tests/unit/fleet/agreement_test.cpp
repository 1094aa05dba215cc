#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/fleet/reach.hpp"
#include "planner/report/explanation.hpp"
#include "providers/egress/authorities.hpp"
#include "tests/unit/fleet/random_policies.hpp"
#include "tests/unit/fleet/reviewed.hpp"

// The oracle is the matcher, on the very goals that a node would get, as the gateway calls it.
namespace space::test {
namespace {

using planner::Direction;
using policy::PathPattern;
using policy::Rule;
using About = RandomPolicies::About;
using Request = RandomPolicies::Request;
using Policies = std::vector<policy::Policy>;

constexpr std::array kAll{About::kHosts, About::kRequests, About::kAddresses};

policy::Decision decision_on(const Policies& policies, const Request& request) {
  if (request.host.empty()) return policy::decide(policies, request.address, request.port);
  return policy::decide(policies, {request.host, request.port, request.method, {request.path}});
}

// The rule under which it gets through, or null.
const Rule* passing(const Policies& policies, const Request& request) {
  const policy::Decision decision = decision_on(policies, request);
  if (!decision.allowed()) return nullptr;
  const bool stops =
      !request.host.empty() && policy::why_refused(policies, request.host, request.port, request.address);
  return stops ? nullptr : decision.by.rule;
}

bool gets_further(const Rule* here, const Rule* there) {
  if (here == nullptr || there == nullptr) return here != nullptr;
  return here->upstream != there->upstream || here->protocol > there->protocol ||
         (!here->ca.empty() && here->ca != there->ca && there->protocol == policy::Protocol::kHttp) ||
         (!here->credential.empty() && (here->credential != there->credential || here->as != there->as));
}

// A reported destination, parsed once.
class Claim {
 public:
  explicit Claim(const planner::Reach& reach) : reach_(&reach) {
    if (!reach.host.empty()) host_ = policy::HostPattern::parse(reach.host);
    for (const std::string& host : reach.except) except_hosts_.push_back(policy::HostPattern::parse(host));
    path_ = PathPattern::parse(reach.passage.path.empty() ? "/**" : reach.passage.path);
    for (const std::string& path : reach.passage.except_paths) except_paths_.push_back(PathPattern::parse(path));
  }

  // An exception may be a deny's, and part of a path a lifted deny's, so a final slash can count or not.
  enum class Reading { kWidest, kNarrowest };

  bool holds(const Request& request, Reading reading) const {
    const planner::Passage& passage = reach_->passage;
    const auto is_excepted = [&](const PathPattern& path) {
      return reading == Reading::kWidest ? path.matches(request.path) : path.matches_loosely(request.path);
    };
    const auto holds_host = [&](const policy::HostPattern& host) { return host.matches(request.host); };
    return (request.host.empty() ? host_.empty() : holds_host(host_)) &&
           std::ranges::count(reach_->ports, request.port) != 0 && std::ranges::none_of(except_hosts_, holds_host) &&
           (passage.methods.empty() || std::ranges::count(passage.methods, request.method) != 0) &&
           std::ranges::count(passage.except_methods, request.method) == 0 &&
           (reading == Reading::kWidest ? path_.matches_loosely(request.path) : path_.matches(request.path)) &&
           std::ranges::none_of(except_paths_, is_excepted) && holds_address(request.address);
  }

  bool describes(const Rule& rule) const {
    const planner::Passage& passage = reach_->passage;
    return passage.upstream == rule.upstream && passage.protocol == rule.protocol &&
           passage.ca == providers::short_form_of_authorities(rule.ca) && passage.credential == rule.credential &&
           passage.as == rule.as;
  }

  bool is_for_a_range() const { return !reach_->passage.range.empty(); }

 private:
  bool holds_address(const policy::IpAddress& address) const {
    const planner::Passage& passage = reach_->passage;
    const auto opens = [&](const std::string& range) {
      return policy::opens(policy::AddressRange::parse(range), address);
    };
    const auto has = [&](const std::string& range) { return policy::AddressRange::parse(range).contains(address); };
    if (is_for_a_range()) return opens(passage.range) && std::ranges::none_of(passage.except_ranges, has);
    return !policy::why_refused(address) || std::ranges::any_of(passage.also_ranges, opens);
  }

  const planner::Reach* reach_;
  policy::HostPattern host_;
  std::vector<policy::HostPattern> except_hosts_;
  PathPattern path_;
  std::vector<PathPattern> except_paths_;
};

bool names(const planner::Addresses& addresses, size_t sandbox) {
  return std::ranges::any_of(
      addresses, [&](const providers::Address* at) { return std::cmp_equal(std::get<int64_t>(at->key), sandbox); });
}

std::vector<Claim> claims_of(const planner::Review& review, Direction direction, size_t sandbox) {
  std::vector<Claim> claims;
  for (const planner::AccessChange& change : review.access) {
    if (change.direction != direction || !names(change.addresses, sandbox)) continue;
    for (const planner::Reach& reach : change.reach) claims.emplace_back(reach);
  }
  return claims;
}

// Whether any request gets further under `ours`. Each that does must be claimed, and none that does not.
bool check_claims(const std::vector<Claim>& claims, const Policies& ours, const Policies& theirs,
                  const std::vector<Request>& requests, Lines& wrong) {
  bool differs = false;
  for (const Request& request : requests) {
    const Rule* here = passing(ours, request);
    const bool is_new = gets_further(here, passing(theirs, request));
    differs = differs || is_new;
    const auto says_so = [&](const Claim& claim) {
      return claim.holds(request, Claim::Reading::kWidest) && claim.describes(*here);
    };
    // A host's destination does not list the denied ranges, at which it is not reached.
    const bool is_at_denied_range = here == nullptr && decision_on(ours, request).allowed();
    const auto says_too_much = [&](const Claim& claim) {
      return claim.holds(request, Claim::Reading::kNarrowest) && (claim.is_for_a_range() || !is_at_denied_range);
    };
    if (is_new && std::ranges::none_of(claims, says_so)) wrong.push_back("missed " + request.text());
    if (!is_new && std::ranges::any_of(claims, says_too_much)) wrong.push_back("claimed " + request.text());
  }
  return differs;
}

// Compares what a node would enforce, where a review starts from the manifest.
bool allows_more(const Policies& policies, const Policies& others) {
  const std::vector<planner::KnownPolicy> ours(policies.begin(), policies.end());
  const std::vector<planner::KnownPolicy> theirs(others.begin(), others.end());
  const auto as_set = [](const std::vector<planner::KnownPolicy>& all) {
    planner::PolicySet set;
    for (const planner::KnownPolicy& known : all) set.push_back(&known);
    return set;
  };
  planner::Budget budget;
  return !planner::compare_reach(as_set(theirs), as_set(ours), budget).gained.empty();
}

TEST_CASE("access changes agree with the matcher on random policies and requests") {
  const About about = GENERATE(from_range(kAll));
  const std::vector<Request> requests = RandomPolicies::all_requests(about);
  constexpr unsigned kRounds = 200;
  unsigned widened = 0;
  for (unsigned seed = 0; seed < kRounds; ++seed) {
    RandomPolicies dice(about, seed);
    const planner::Manifest before = dice.manifest(nullptr);
    const Reviewed reviewed(before, dice.manifest(&before));
    for (size_t sandbox = 0; sandbox < RandomPolicies::kSandboxes; ++sandbox) {
      const Policies was = RandomPolicies::enforced_for(before, sandbox);
      const Policies now = RandomPolicies::enforced_for(reviewed.manifest, sandbox);
      const std::vector<Claim> gains = claims_of(reviewed.review(), Direction::kGain, sandbox);
      Lines wrong;
      const bool gained = check_claims(gains, now, was, requests, wrong);
      check_claims(claims_of(reviewed.review(), Direction::kLose, sandbox), was, now, requests, wrong);
      if (gains.empty() == allows_more(now, was)) wrong.emplace_back("allows_more() disagrees");
      if (about != About::kAddresses && gains.empty() == gained) wrong.emplace_back("an empty gain");
      if (wrong.empty()) continue;
      CAPTURE(about, seed, sandbox, wrong, to_json(was), to_json(now));
      FAIL(reviewed.text());
    }
    widened += reviewed.widens() ? 1 : 0;
  }
  CHECK(widened > kRounds / 10);
  CHECK(kRounds - widened > kRounds / 10);
}

TEST_CASE("with no budget left, a comparison still misses no gain") {
  const About about = GENERATE(About::kRequests, About::kAddresses);
  const std::vector<Request> requests = RandomPolicies::all_requests(about);
  for (unsigned seed = 0; seed < 100; ++seed) {
    RandomPolicies dice(about, seed);
    const planner::Manifest before = dice.manifest(nullptr);
    const Reviewed reviewed(before, dice.manifest(&before));
    planner::Budget nothing(0);
    const planner::Review rough{.access = planner::access_changes(reviewed.plan, {}, nothing).reach};
    Lines wrong;
    check_claims(claims_of(rough, Direction::kGain, 0), RandomPolicies::enforced_for(reviewed.manifest, 0),
                 RandomPolicies::enforced_for(before, 0), requests, wrong);
    std::erase_if(wrong, [](const std::string& line) { return line.starts_with("claimed"); });
    CAPTURE(about, seed, wrong);
    REQUIRE(wrong.empty());
  }
}

std::string url_of(const Request& request) {
  if (!request.host.empty()) return fmt::format("https://{}:{}{}", request.host, request.port, request.path);
  return "tcp://" + policy::Upstream{request.address.text(), request.port}.text();
}

bool fails(const planner::CheckResult& result, size_t sandbox) {
  return std::ranges::any_of(result.culprits, [&](const auto& culprit) { return names(culprit.addresses, sandbox); });
}

TEST_CASE("explain and can_reach agree with the matcher on random policies and requests, and name its rule") {
  const About about = GENERATE(from_range(kAll));
  const std::vector<Request> requests = RandomPolicies::all_requests(about);
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomPolicies dice(about, seed);
    planner::Manifest manifest = dice.manifest(nullptr);
    const Request& request = requests[dice.below(requests.size())];
    manifest.checks = {{"check.can", planner::CheckType::kCanReach, {"*"}, url_of(request), request.method}};
    const auto results = planner::run_checks(manifest, manifest.resources);
    for (size_t sandbox = 0; sandbox < RandomPolicies::kSandboxes; ++sandbox) {
      const Policies policies = RandomPolicies::enforced_for(manifest, sandbox);
      const policy::Decision decision = decision_on(policies, request);
      const planner::Ruling ruling = planner::explain_request(manifest, fmt::format("sandbox.s[{}]", sandbox),
                                                              request.method, policy::Url::parse(url_of(request)))
                                         .ruling;
      CAPTURE(about, seed, sandbox, request.text());
      REQUIRE(fails(results.front(), sandbox) != decision.allowed());
      REQUIRE(ruling.verdict == decision.verdict);
      REQUIRE(ruling.rule.text == (decision.by.rule != nullptr ? policy::describe(*decision.by.rule) : ""));
      REQUIRE(ruling.passage.credential == (decision.allowed() ? decision.by.rule->credential : ""));
    }
  }
}

TEST_CASE("cannot_reach fails exactly where the matcher lets something at or below its URL pass") {
  const std::vector<Request> requests = RandomPolicies::all_requests(About::kRequests);
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomPolicies dice(About::kRequests, seed);
    planner::Manifest manifest = dice.manifest(nullptr);
    const std::string top = std::array{"", "/a", "/z", "/a/b", "/b/z"}.at(dice.below(5));
    const std::string method = std::array{"", "GET", "HEAD", "POST"}.at(dice.below(4));
    manifest.checks = {{"check.cannot", planner::CheckType::kCannotReach, {"*"}, "https://a.test" + top, method}};
    const auto results = planner::run_checks(manifest, manifest.resources);
    const auto below = PathPattern::parse(top + "/**");
    for (size_t sandbox = 0; sandbox < RandomPolicies::kSandboxes; ++sandbox) {
      const Policies policies = RandomPolicies::enforced_for(manifest, sandbox);
      const bool reaches = std::ranges::any_of(requests, [&](const Request& request) {
        return request.host == "a.test" && (method.empty() || request.method == method) &&
               below.matches(request.path) && decision_on(policies, request).allowed();
      });
      CAPTURE(seed, sandbox, top, method);
      REQUIRE(fails(results.front(), sandbox) == reaches);
    }
  }
}

}  // namespace
}  // namespace space::test
