#include "server/api/errors.hpp"
#include "server/api/metrics.hpp"
#include "server/api/routes.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/guarded.hpp"

namespace space::server {
namespace {

Reply fine() { return {.body = Json::object({{"status", "ok"}})}; }

// Metrics matter most while the database is away. Its token cannot be checked then, so a scraper is a stranger.
std::optional<Caller> scraper_of(Databases& databases, const http::Exchange& exchange) {
  const auto token = bearer_token(exchange);
  if (!token) return std::nullopt;
  try {
    return authenticate(databases, *token);
  } catch (const Error& error) {
    if (!is_retryable(error)) throw;
    return std::nullopt;
  }
}

void send_metrics(const Services& services, http::Exchange& exchange) {
  const std::optional<Caller> caller = scraper_of(*services.databases, exchange);
  exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", services.metrics->text(caller ? &*caller : nullptr));
}

}  // namespace

void add_health_routes(Routes& routes) {
  const Services services = routes.services();
  routes.add("getHealth", [](const Request& /*request*/) { return fine(); });
  routes.add("getReadiness", [services](const Request& /*request*/) {
    services.databases->run("SELECT 1", {});
    return fine();
  });
  routes.add_raw("getMetrics", [services](const Request& /*request*/, http::Exchange& exchange) {
    send_metrics(services, exchange);
  });
  routes.add_raw("getDocument", [&routes, text = std::make_shared<Guarded<std::string>>()](const Request& /*request*/,
                                                                                           http::Exchange& exchange) {
    if (text->lock()->empty()) *text->lock() = routes.document().dump();
    exchange.reply(200, "application/json", text->copy());
  });
}

}  // namespace space::server
