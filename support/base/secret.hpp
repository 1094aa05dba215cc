#pragma once

#include <string>
#include <utility>

#include "support/base/json.hpp"

namespace space {

// It has no formatter and no JSON form, so it cannot reach a log, a plan or an error by accident.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value) : value_(std::move(value)) {}

  const std::string& reveal() const { return value_; }
  bool empty() const { return value_.empty(); }
  bool operator==(const Secret&) const = default;

 private:
  std::string value_;
};

// A secret as a field of a message. Such a message goes over a private channel, and is never logged or stored as it is.
struct SecretField {
  Json to_json() const { return secret.reveal(); }
  static SecretField from_json(const Json& json) { return {Secret(json.as_string())}; }
  bool operator==(const SecretField&) const = default;

  Secret secret;
};

}  // namespace space
