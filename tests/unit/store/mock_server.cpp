#include "tests/unit/store/mock_server.hpp"

#include <fmt/core.h>

#include "support/base/text.hpp"

namespace space::test {

MockServer::MockServer() : MockServer(std::nullopt) {}

MockServer::MockServer(const std::optional<http::Tls>& tls)
    : scheme_(tls ? "https" : "http"),
      server_({.tls = tls}, {{"*", "/{path*}", [this](http::Exchange& exchange) { serve(exchange); }}}) {}

void MockServer::will_reply(std::deque<Reply> replies) { *script_.lock() = {.replies = std::move(replies)}; }

std::vector<std::string> MockServer::lines() const {
  std::vector<std::string> all;
  for (const Request& request : requests()) all.push_back(request.line);
  return all;
}

void MockServer::serve(http::Exchange& exchange) {
  Request request{.line = fmt::format("{} {}", exchange.method(), exchange.target()),
                  .body = exchange.read_body(1 << 20)};
  for (const auto& [name, value] : exchange.headers()) request.headers[to_lower(name)] = value;
  Reply reply;
  {
    const auto script = script_.lock();
    script->requests.push_back(std::move(request));
    reply = script->replies.front();
    if (script->replies.size() > 1) script->replies.pop_front();
  }
  for (auto& [name, value] : reply.headers) {
    if (value.ends_with("$target")) value = value.substr(0, value.rfind('$')).append(exchange.target());
    exchange.add_header(name, value);
  }
  exchange.reply(reply.status, "text/plain", reply.body);
}

}  // namespace space::test
