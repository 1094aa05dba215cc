#include <atomic>
#include <future>

#include "planner/installation/in_force.hpp"
#include "server/api/errors.hpp"
#include "server/api/metrics.hpp"
#include "server/api/routes.hpp"
#include "server/runtime/tokens.hpp"
#include "support/base/guarded.hpp"

namespace space::server {
namespace {

Reply fine() { return {.body = Json::object({{"status", "ok"}})}; }

// Metrics matter most while the database is away, so a scrape waits only briefly, and then goes by the last answer.
class Privacy {
 public:
  explicit Privacy(Databases& databases) : databases_(&databases) { reading(); }

  bool holds() {
    reading().wait_for(kPatience);
    return is_private_;
  }

 private:
  static constexpr Duration kPatience = 1s;

  std::shared_future<void> reading() {
    const auto last = reading_.lock();
    if (!last->valid() || last->wait_for(0s) == std::future_status::ready) {
      *last = std::async(std::launch::async, [this] {
        databases_->read(
            [&](const planner::Query& query) { is_private_ = planner::read_in_force(query).file.is_private; });
      });
    }
    return *last;
  }

  Databases* databases_;
  std::atomic<bool> is_private_ = false;
  Guarded<std::shared_future<void>> reading_;  // last, since its end waits for the thread
};

// While the database is away no token can be checked, so a scraper is a stranger.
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

void send_metrics(const Services& services, Privacy& privacy, http::Exchange& exchange) {
  const std::optional<Caller> caller = scraper_of(*services.databases, exchange);
  const bool sees_totals = (caller && caller->sees_all()) || !privacy.holds();
  exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8",
                 services.metrics->text(caller ? &*caller : nullptr, sees_totals));
}

}  // namespace

void add_health_routes(Routes& routes) {
  const Services services = routes.services();
  routes.add("getHealth", [](const Request& /*request*/) { return fine(); });
  routes.add("getReadiness", [services](const Request& /*request*/) {
    services.databases->run("SELECT 1", {});
    return fine();
  });
  const auto privacy = std::make_shared<Privacy>(*services.databases);
  routes.add_raw("getMetrics", [services, privacy](const Request& /*request*/, http::Exchange& exchange) {
    send_metrics(services, *privacy, exchange);
  });
  routes.add_raw("getDocument", [&routes, text = std::make_shared<Guarded<std::string>>()](const Request& /*request*/,
                                                                                           http::Exchange& exchange) {
    if (text->lock()->empty()) *text->lock() = routes.document().dump();
    exchange.reply(200, "application/json", text->copy());
  });
}

}  // namespace space::server
