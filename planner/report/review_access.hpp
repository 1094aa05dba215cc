#pragma once

#include <string>

#include "planner/fleet/review.hpp"
#include "planner/report/entry.hpp"
#include "planner/report/plan_claims.hpp"

// The words for access.
namespace space::planner {

// With those for limits, and among the gains those for credentials.
Entries access_entries(const Review& review, Direction direction, const FollowingClaims& claims = {});

// " It opens: OPEN INTERNET, RAW TCP.", for the verdict. Empty if nothing of the kind is gained.
std::string exposures_text(const Review& review);

// What becomes of requests, as in ", sent to mirror.test:80, with credential.code". Empty if nothing does.
std::string handling_text(const Passage& passage);

// "allowed by egress.web: allow *.example.com (egress.yaml:9)", "denied by ..." or "no rule allows it".
std::string ruling_text(const Ruling& ruling);

// " (egress.yaml:9)", or empty.
std::string in_brackets(const std::string& place);

}  // namespace space::planner
