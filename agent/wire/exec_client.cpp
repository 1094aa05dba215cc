#include <fmt/core.h>

#include <memory>

#include "agent/wire/exec.hpp"
#include "guest/protocol/frames.hpp"

namespace space::wire {

CallDaemon call_through_agent(const Endpoint& node, const std::string& sandbox_id) {
  const auto client = std::make_shared<http::Client>(http::ClientOptions{.origin = node.url, .tls = node.tls});
  const std::string prefix = fmt::format("/v1/sandboxes/{}/processes/", http::percent_encode(sandbox_id));
  return [client, prefix](std::string_view operation, const std::string& argument, const Deadline& deadline) {
    deadline.check("calling the sandbox");
    http::Response response =
        client->send({.method = "POST",
                      .target = fmt::format("{}{}?limit_ms={}", prefix, operation, deadline.remaining().count()),
                      .headers = {{"content-type", "application/octet-stream"}},
                      .body = argument,
                      .body_limit = guest::kMaxMessage,
                      .stop = deadline.stop()});
    response.checked();
    return std::move(response.body);
  };
}

}  // namespace space::wire
