#pragma once

#include <optional>
#include <string>

#include "support/base/codec.hpp"
#include "support/policy/policy.hpp"

namespace space::policy {

// How a credential enters a request. It holds no value.
struct Credential {
  std::string name;  // its address, as rules name it
  std::string header = "Authorization";
  std::string format = "Bearer {secret}";
  std::string user;         // for basic authentication
  std::string placeholder;  // what a guest has in place of the value: letters, digits, "-" and "_", and no secret
  std::optional<Rate> rate_limit;
  SPACE_FIELDS(name, header, format, user, placeholder, rate_limit)
  bool operator==(const Credential&) const = default;
};

}  // namespace space::policy
