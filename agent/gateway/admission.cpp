#include "agent/gateway/admission.hpp"

#include <utility>

namespace space::gateway {

using inspection::Exchange;
using policy::Outcome;

Admission::Admission(Connection& connection, std::optional<Obstacle> obstacle)
    : connection_(connection), server_name_(connection.route->event.host), obstacle_(std::move(obstacle)) {
  const Route& route = *connection_.route;
  if (!route.allowed()) {
    untold_ = route.event;
    obstacle_ = {Outcome::kUnreachable, "it was not when this connection was opened"};
  } else if (obstacle_) {
    untold_ = refusal_of(route.event, *obstacle_).event;
  }
}

Admission::~Admission() {
  if (untold_) connection_.guest.log.record(*untold_);
}

std::variant<Exchange, Refusal> Admission::admit(inspection::HttpHead& request, bool http2) {
  Guest& guest = connection_.guest;
  if (const auto limited = count_toward_rate(guest, guest.requests, connection_.now())) {
    Refusal refusal = malformed({429, limited->reason, limited->retry_after_seconds});
    if (const std::string* host = request.find("host")) refusal.event.host = host->substr(0, host->find(':'));
    refusal.event.method = request.method;
    refusal.event.path = request.target.substr(0, request.target.find('?'));
    refusal.event.outcome = Outcome::kLimited;
    return refusal;
  }
  const inspection::Arrival arrival{
      .tls = !server_name_.empty(), .server_name = server_name_, .port = connection_.port, .http2 = http2};
  auto result = guest.inspector.inspect(request, arrival, connection_.now());
  const Exchange* exchange = std::get_if<Exchange>(&result);
  if (exchange == nullptr) return result;
  if (obstacle_) return refusal_of(exchange->event(), *obstacle_);
  if (connection_.route && connection_.route->event.host != exchange->event().host) {
    Refusal refusal =
        refusal_of(exchange->event(), {Outcome::kMalformed, "this connection is for " + connection_.route->event.host});
    refusal.response.status = 421;
    return refusal;
  }
  return result;
}

std::optional<Refusal> Admission::record_use(const Exchange& exchange) {
  if (connection_.guest.log.record(exchange.event())) return std::nullopt;
  Refusal refusal{{503, std::string(kUnrecorded)}, exchange.event()};
  refusal.event.outcome = Outcome::kLimited;
  refusal.event.reason = kUnrecorded;
  return refusal;
}

void Admission::record(const Refusal& refusal) {
  untold_.reset();
  connection_.guest.log.record(refusal.event);
}

void Admission::record_end(const Exchange& exchange) {
  policy::Event event = exchange.event();
  event.outcome = Outcome::kDenied;
  event.reason = "the open request was ended: its policy or its credential changed";
  connection_.guest.log.record(event);
}

Refusal Admission::malformed(inspection::HttpRefusal response) const {
  policy::Event event{.protocol = server_name_.empty() ? "http" : "https",
                      .host = connection_.route ? connection_.route->event.host : "",
                      .port = connection_.port,
                      .outcome = Outcome::kMalformed,
                      .reason = response.reason};
  return {std::move(response), std::move(event)};
}

}  // namespace space::gateway
