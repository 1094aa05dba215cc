#pragma once

#include <memory>
#include <optional>
#include <string>

#include "support/base/json.hpp"
#include "support/base/secret.hpp"
#include "support/http/link.hpp"

namespace space::server {

// The way to a `space server`, with a token. Copies share their connections, and any thread may call one.
// Calls throw as an http::Client's do.
class Client {
 public:
  // From SPACE_SERVER, SPACE_TOKEN and SPACE_CA. Nothing if SPACE_SERVER is unset. Throws "bad_setting".
  static std::optional<Client> from_settings();

  Client(http::ClientOptions options, Secret token);

  // For a connection of another kind, such as a Link or one with a longer idle limit.
  const http::ClientOptions& options() const { return options_; }
  // The request with the token added.
  http::Request authorized(http::Request request) const;

  // These add the token, and go through the proxy that the environment names.
  http::Response send(http::Request request) const;
  http::Send sender() const;
  // A body that is null is left out, and an empty reply gives null. Throws the server's error unless the status is 2xx.
  Json call(const std::string& method, const std::string& target, const Json& body = {}) const;

 private:
  http::ClientOptions options_;
  Secret token_;
  std::shared_ptr<http::Client> http_;
};

}  // namespace space::server
