#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/fleet/ruling.hpp"
#include "planner/manifest/manifest.hpp"
#include "support/policy/url.hpp"

namespace space::planner {

// Whether one request would pass, by the manifest alone.
struct Explanation {
  providers::Address address;
  std::string method;  // empty for raw TCP
  policy::Url url;
  std::vector<std::string> policies;
  Ruling ruling;
  policy::Limits limits;
  // Those whose `ignore_changes` may keep other rules in force than the manifest's.
  std::vector<std::string> ignoring_changes;
};

// Throws "not_found" unless `address` is one sandbox, pool or template of the manifest.
Explanation explain_request(const Manifest& manifest, std::string_view address, std::string method, policy::Url url,
                            const policy::Policy& operators = {});

std::string explanation_text(const Explanation& explanation);
Json explanation_json(const Explanation& explanation);

}  // namespace space::planner
