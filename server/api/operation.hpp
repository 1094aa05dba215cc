#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/api/validator.hpp"
#include "server/runtime/caller.hpp"
#include "support/base/json.hpp"
#include "support/http/server.hpp"

namespace space::server {

// One operation of the document, which must outlive it, as must the validator.
class Operation {
 public:
  // Throws "bad_document".
  Operation(const Json& document, Validator& validator, std::string path, std::string method);

  const std::string& id() const { return (*written_)["operationId"].as_string(); }
  const std::string& path() const { return path_; }
  const std::string& method() const { return method_; }
  const std::optional<Role>& role() const { return role_; }
  // Whether the end of its path is the caller's own text.
  bool takes_rest() const { return pattern_ != path_; }
  // With no handler.
  http::Route route() const;

  // These two throw "bad_request", "bad_json" or "too_large".
  Json read_parameters(const http::Exchange& exchange) const;
  Json read_body(http::Exchange& exchange) const;

  // As it is served: with its security and errors, and for a change, the ways to retry it and to poll it.
  Json published(bool is_change) const;

 private:
  struct Parameter {
    std::string name;
    std::string place;
    bool required = false;
    const Json* schema = nullptr;
  };

  void learn(Validator& validator);
  std::vector<std::string> texts_of(const Parameter& parameter, const http::Exchange& exchange) const;

  const Json* document_;
  const Validator* validator_;
  std::string path_;
  std::string method_;
  const Json* written_;
  std::string pattern_;
  std::optional<Role> role_;
  std::vector<Parameter> parameters_;
  const Json* body_schema_ = nullptr;
  bool needs_body_ = false;
};

}  // namespace space::server
