#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/secret.hpp"
#include "support/http/client.hpp"
#include "support/store/aws/times.hpp"

// AWS Signature Version 4.
namespace space::aws {

struct Credentials {
  std::string access_key;
  Secret secret_key;
  Secret session_token;
  std::optional<Time> expires;
};

struct Call {
  std::string method = "GET";
  std::string path = "/";  // these two are not encoded
  std::map<std::string, std::string> query;
  http::Headers headers;  // names in lower case; all are signed
  std::string_view body;

  std::string target() const;
};

struct Scope {
  std::string host;  // as in the Host header
  std::string region;
  std::string service;
};

// In hexadecimal.
std::string payload_hash(std::string_view body);

// The call's headers, and those that authorize it.
http::Headers signed_headers(const Call& call, const std::string& payload_hash, const Scope& scope,
                             const Credentials& credentials, Time now);

}  // namespace space::aws
