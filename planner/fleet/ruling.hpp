#pragma once

#include <string>
#include <string_view>

#include "planner/fleet/reach.hpp"
#include "support/policy/url.hpp"

// What the gateway would do, as far as that can be said with no name resolved.
namespace space::planner {

struct Ruling {
  policy::Verdict verdict = policy::Verdict::kUnlisted;
  RuleAt rule;                   // empty if unlisted
  std::string_view detail;       // a literal that says more
  bool withheld = false;         // the rule covers the request, but not in this form
  bool host_is_allowed = false;  // on that port, for some request
  Passage passage;               // if a rule allows it

  bool allowed() const { return verdict == policy::Verdict::kAllowed && !withheld; }
};

// Of one request, or for tcp:// of one connection.
Ruling rule_on(const PolicySet& policies, std::string_view method, const policy::Url& url);

// Allowed if anything at or below the URL passes, in any spelling that a `deny` would cover and by any protocol, with
// `method` or, if that is empty, with any. It is allowed too if the budget runs out while a rule for it is in view.
Ruling rule_below(const PolicySet& policies, std::string_view method, const policy::Url& url, Budget& budget);

}  // namespace space::planner
