#include "server/api/accounting.hpp"

#include "server/api/errors.hpp"
#include "server/runtime/sandboxes.hpp"
#include "support/base/log_json.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Metric kRequests{"space_http_requests_total", "Requests that have ended, by operation and status."};
constexpr Metric kLatency{"space_http_request_duration_seconds", "From a request's headers to the end of its reply."};
constexpr Metric kStreams{"space_http_open_streams", "Requests under way that stream their body or their reply."};
constexpr Metric kClaims{"space_claims_total", "Sandboxes that this server has claimed, by how they started."};
constexpr Metric kClaimTime{"space_claim_duration_seconds", "How long a claim took, by how it started."};
// As nginx has it, for a client that left before any reply.
constexpr int kClientLeft = 499;

}  // namespace

void account_for_request(Metrics& metrics, const http::Exchange& exchange, Clock::time_point start, Json fields,
                         const std::optional<Error>& error) {
  const std::chrono::duration<double> time = Clock::now() - start;
  const std::string operation = fields["operation"].as_string();
  const int status = exchange.status() != 0 ? exchange.status() : kClientLeft;
  metrics.count(kRequests, {{"operation", operation}, {"status", std::to_string(status)}});
  metrics.observe(kLatency, {{"operation", operation}}, time);
  fields.set("status", status);
  fields.set("duration_ms", static_cast<double>(static_cast<int64_t>(time.count() * 1e6)) / 1e3);
  if (error) fields.set("code", error->code());
  // The cause of a client's mistake may quote what it sent.
  if (error && error->code() != "client_gone" && status_of(*error) >= 500) {
    fields.set("cause", printable(error->cause()));
  }
  log::write(status >= 500 ? log::Level::kWarning : log::Level::kInfo, "request", std::move(fields));
}

void account_for_refusal(Metrics& metrics, const std::string& request_id, const Error& error, int status) {
  metrics.count(kRequests, {{"operation", "none"}, {"status", std::to_string(status)}});
  log::write(log::Level::kInfo, "request",
             Json::object({{"code", error.code()}, {"request_id", request_id}, {"status", status}}));
}

void account_for_claim(Metrics& metrics, const Sandbox& made, Clock::time_point start) {
  const std::string how = made.place.claim->cold_reason->empty() ? "warm" : "cold";
  metrics.count(kClaims, {{"fleet", made.place.fleet}, {"pool", made.place.pool}, {"start", how}});
  metrics.observe(kClaimTime, {{"start", how}}, Clock::now() - start);
}

OpenStream::OpenStream(Metrics& metrics, std::string operation)
    : metrics_(&metrics), labels_{{"operation", std::move(operation)}} {
  metrics_->adjust(kStreams, labels_, 1);
}

OpenStream::~OpenStream() { metrics_->adjust(kStreams, labels_, -1); }

}  // namespace space::server
