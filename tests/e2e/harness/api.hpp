#pragma once

#include <memory>
#include <string>

#include "support/http/link.hpp"
#include "tests/e2e/harness/home.hpp"

namespace space::test {

struct ApiReply {
  int status = 0;
  http::Headers headers;
  std::string body;

  Json json() const { return Json::parse(body); }
  // Of an error.
  std::string code() const { return json()["error"]["code"].as_string(); }
};

// A client of a home's embedded server, with a token of its own. Any thread may call it, so it never asserts.
class Api {
 public:
  // `token_flags` are for `space token create`.
  explicit Api(const Home& home, const Arguments& token_flags = {"--role", "admin"});
  // Of any server, with any token. An empty one is left out.
  Api(std::string url, fs::path ca, std::string token);

  const std::string& url() const { return url_; }
  const fs::path& ca() const { return ca_; }
  const std::string& token() const { return token_; }
  // SPACE_SERVER, SPACE_TOKEN and SPACE_CA.
  Environment environment() const;

  // Adds the token.
  ApiReply send(http::Request request) const;
  // A body that is null is left out.
  ApiReply call(const std::string& method, const std::string& target, const Json& body = {},
                http::Headers headers = {}) const;
  // The same, but it throws unless the status is 2xx. Null for an empty reply.
  Json checked(const std::string& method, const std::string& target, const Json& body = {}) const;

 private:
  void connect(std::string url);

  std::string url_;
  fs::path ca_;
  std::string token_;
  std::unique_ptr<http::Link> link_;
};

// `space server` on a port of its own, beside the embedded one.
struct ServerCopy {
  Started started;
  std::string url;
};

ServerCopy start_server_copy(Home& home);

}  // namespace space::test
