#include "agent/api/claim_routes.hpp"

#include <memory>

#include "agent/pool/claims.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr size_t kMaxRequestBytes = 4 << 20;
// Below the time for which a client bears silence.
constexpr Duration kLongestWait = 20s;
// Past it a delete goes on by itself.
constexpr Duration kWaitForEnd = 10s;

template <typename Message>
Message message_in(http::Exchange& exchange) {
  return from_json<Message>(Json::parse(exchange.read_body(kMaxRequestBytes)));
}

void reply_when_settled(Node& node, const Claims& claims, const std::string& id, http::Exchange& exchange) {
  node.await(id, Deadline(kLongestWait, exchange.stop()));
  if (exchange.stop().stop_requested()) throw Error("unreachable", "the node's agent is stopping");
  const wire::SandboxStatus status = claims.status(id);
  exchange.reply(status.busy ? 202 : 200, to_json(status));
}

void claim(Node& node, Claims& claims, http::Exchange& exchange) {
  auto request = message_in<wire::ClaimRequest>(exchange);
  request.id = exchange.parameter("id");
  claims.claim(exchange.parameter("fleet"), request);
  try {
    reply_when_settled(node, claims, request.id, exchange);
  } catch (const Error& error) {
    if (error.code() != "not_found") throw;
    throw Error("deleted", request.id + " ended before it was ready", "give it a longer time to live");
  }
  node.tend_soon(request.pool_id);
}

void change(Node& node, Claims& claims, http::Exchange& exchange) {
  const std::string id = exchange.parameter("id");
  const auto wanted = message_in<wire::ClaimChange>(exchange);
  claims.change(id, wanted);
  if (wanted.state) {
    reply_when_settled(node, claims, id, exchange);
  } else {
    exchange.reply(200, to_json(claims.status(id)));
  }
}

void end(Node& node, Claims& claims, http::Exchange& exchange) {
  const std::string id = exchange.parameter("id");
  const auto generation = parse_integer(exchange.query("generation").value_or(""));
  if (!generation) throw Error("bad_request", "a delete needs a generation");
  const std::string pool_id = claims.end(exchange.parameter("fleet"), id, *generation);
  node.await(id, Deadline(kWaitForEnd, exchange.stop()));
  node.tend_soon(pool_id);
}

void show(Node& node, const Claims& claims, http::Exchange& exchange) {
  if (exchange.query("wait")) {
    reply_when_settled(node, claims, exchange.parameter("id"), exchange);
  } else {
    exchange.reply(200, to_json(claims.status(exchange.parameter("id"))));
  }
}

}  // namespace

std::vector<http::Route> claim_routes(const std::string& node_id, Node& node, Backend& backend) {
  const auto claims = std::make_shared<Claims>(node, [&](const std::string& id) { return backend.find_machine(id); });
  const auto with = [&](auto handler) {
    return [&node, claims, handler](http::Exchange& exchange) { handler(node, *claims, exchange); };
  };
  const auto list = [node_id, claims](http::Exchange& exchange) {
    exchange.reply(200, to_json(wire::ClaimList{node_id, claims->list()}));
  };
  return {{"PUT", "/v1/fleets/{fleet}/claims/{id}", with(claim)},
          {"DELETE", "/v1/fleets/{fleet}/claims/{id}", with(end)},
          {"GET", "/v1/sandboxes/{id}", with(show)},
          {"PATCH", "/v1/sandboxes/{id}", with(change)},
          {"GET", "/v1/claims", list},
          {"GET", "/v1/pools", [claims](http::Exchange& exchange) { exchange.reply(200, to_json(claims->levels())); }}};
}

}  // namespace space::agent
