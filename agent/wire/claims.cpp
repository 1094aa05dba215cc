#include "agent/wire/claims.hpp"

#include <fmt/core.h>

#include <chrono>

#include "agent/wire/targets.hpp"
#include "support/base/error.hpp"
#include "support/http/errors.hpp"

namespace space::wire {
namespace {

constexpr Duration kLongestChange = 1h;
constexpr const char* kListTarget = "/v1/claims";

template <typename Message>
Message message_in(const http::Response& response) {
  return from_json<Message>(Json::parse(response.checked().body));
}

std::string claim_target(const std::string& fleet, const std::string& id) {
  return fleet_target(fleet, "/claims/" + http::percent_encode(id));
}

}  // namespace

int64_t now_ms() { return std::chrono::system_clock::now().time_since_epoch() / 1ms; }

SandboxStatus ClaimsClient::claim(const std::string& fleet, ClaimRequest request, const std::stop_token& stop) const {
  request.sent_at = now_ms();
  const http::Response response = send_(
      {.method = "PUT", .target = claim_target(fleet, request.id), .body = to_json(request).dump(), .stop = stop});
  const auto error = response.status == 404 ? http::error_in(response.body) : std::nullopt;
  if (error && error->code() == "not_found") {
    throw Error("old_agent", "the node's agent is too old for claims", "restart it with this release");
  }
  return settled(response, stop);
}

SandboxStatus ClaimsClient::change(const std::string& id, ClaimChange change, const std::stop_token& stop) const {
  change.sent_at = now_ms();
  return settled(send_({.method = "PATCH", .target = sandbox_target(id), .body = to_json(change).dump(), .stop = stop}),
                 stop);
}

void ClaimsClient::end(const std::string& fleet, const std::string& id, int64_t generation) const {
  send_({.method = "DELETE", .target = fmt::format("{}?generation={}", claim_target(fleet, id), generation)}).checked();
}

SandboxStatus ClaimsClient::status(const std::string& id) const {
  return message_in<SandboxStatus>(send_({.target = sandbox_target(id)}));
}

ClaimList ClaimsClient::list() const { return message_in<ClaimList>(send_({.target = kListTarget})); }

std::optional<std::string> ClaimsClient::list_text() const {
  http::Response response = send_({.target = kListTarget});
  if (response.status == 404) return std::nullopt;
  response.checked();
  return std::move(response.body);
}

std::map<std::string, PoolLevel> ClaimsClient::levels() const {
  return message_in<std::map<std::string, PoolLevel>>(send_({.target = "/v1/pools"}));
}

// The node answers within a client's patience, with 202 if it is not done.
SandboxStatus ClaimsClient::settled(http::Response response, const std::stop_token& stop) const {
  for (const Deadline deadline(kLongestChange, stop);; deadline.check("waiting for the node")) {
    auto status = message_in<SandboxStatus>(response);
    if (response.status != 202) return status;
    response = send_({.target = sandbox_target(status.id, "?wait=1"), .stop = stop});
  }
}

}  // namespace space::wire
