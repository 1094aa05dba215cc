#pragma once

#include <memory>
#include <string>

#include "support/base/json.hpp"

namespace space::server {

// Checks values against the schemas of an OpenAPI document, which must outlive it.
class Validator {
 public:
  explicit Validator(const Json& document);
  ~Validator();

  // Comes before a schema's use, and before any second thread. Throws "bad_document" for a keyword that is not
  // enforced.
  void learn(const Json& schema);
  // The value with its defaults. Throws "bad_request", which calls it `name`, and quotes no value.
  Json checked(const Json& schema, const Json& value, const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::server
