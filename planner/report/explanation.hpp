#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/fleet/policies.hpp"
#include "planner/manifest/manifest.hpp"
#include "support/policy/url.hpp"

namespace space::planner {

// Whether one request would pass, by the manifest alone.
struct Explanation {
  providers::Address address;
  std::string method;
  policy::Url url;
  std::vector<std::string> policies;
  Ruling ruling;
};

// Throws "not_found" unless `address` is one sandbox, pool or template of the manifest.
Explanation explain_request(const Manifest& manifest, std::string_view address, std::string method, policy::Url url);

std::string explanation_text(const Explanation& explanation);
Json explanation_json(const Explanation& explanation);

}  // namespace space::planner
