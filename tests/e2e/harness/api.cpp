#include "tests/e2e/harness/api.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::test {

Api::Api(const Home& home, const Arguments& token_flags) {
  Arguments arguments = {"token", "create"};
  arguments.insert(arguments.end(), token_flags.begin(), token_flags.end());
  token_ = trim(home.checked(arguments));
  const Json status = home.json({"local", "status"});
  if (status["server"].is_null()) throw Error("not_running", "the server is not running:\n" + home.server_log());
  ca_ = status["ca"].as_string();
  connect(status["server"].as_string());
}

Api::Api(std::string url, fs::path ca, std::string token) : ca_(std::move(ca)), token_(std::move(token)) {
  connect(std::move(url));
}

void Api::connect(std::string url) {
  url_ = std::move(url);
  link_ = std::make_unique<http::Link>(
      http::ClientOptions{.origin = url_, .tls = {.ca = read_file(ca_)}, .idle_limit = 10min});
}

Environment Api::environment() const { return {{"SPACE_SERVER", url_}, {"SPACE_TOKEN", token_}, {"SPACE_CA", ca_}}; }

ApiReply Api::send(http::Request request) const {
  if (!token_.empty()) request.headers.emplace("Authorization", "Bearer " + token_);
  http::Response response = link_->send(request);
  return {.status = response.status, .headers = std::move(response.headers), .body = std::move(response.body)};
}

ApiReply Api::call(const std::string& method, const std::string& target, const Json& body,
                   http::Headers headers) const {
  if (!body.is_null()) headers.emplace("Content-Type", "application/json");
  return send(
      {.method = method, .target = target, .headers = std::move(headers), .body = body.is_null() ? "" : body.dump()});
}

Json Api::checked(const std::string& method, const std::string& target, const Json& body) const {
  const ApiReply reply = call(method, target, body);
  if (reply.status / 100 != 2) {
    throw Error("http_status", fmt::format("{} {} answered {}: {}", method, target, reply.status, reply.body));
  }
  return reply.body.empty() ? Json() : reply.json();
}

ServerCopy start_server_copy(Home& home) {
  Started started = home.start({"server", "--listen", "127.0.0.1:0"});
  for (const Deadline deadline(5min); !started.out().ends_with('\n'); deadline.pause(20ms)) {
    if (deadline.expired() || !started.process.alive()) throw Error("not_running", started.err());
  }
  std::string url = Json::parse(started.out())["url"].as_string();
  return {.started = std::move(started), .url = std::move(url)};
}

}  // namespace space::test
