#include "server/e2b/stream.hpp"

#include <algorithm>

#include "server/e2b/wire/frames.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"

namespace space::server::e2b {
namespace {

// Connect allows ten digits.
constexpr int64_t kLongestLimit = 9'999'999'999;

Duration limit_of(const http::Exchange& exchange) {
  const int64_t given = parse_integer(exchange.header("Connect-Timeout-Ms").value_or("")).value_or(0);
  return Duration(std::clamp<int64_t>(given, 0, kLongestLimit));
}

}  // namespace

Stream::Stream(http::Exchange& exchange)
    : exchange_(&exchange),
      limit_(limit_of(exchange)),
      deadline_(limit_),
      on_abandoned_(exchange.abandoned(), [this] { stop_.request_stop(); }) {
  if (limit_ == 0ms) return;
  timer_ = std::jthread([this](const std::stop_token& done) {
    Deadline(limit_, done).pause(limit_);
    stop_.request_stop();
  });
}

Error Stream::expiry() const { return {"timeout", "the call has had its " + format_duration(limit_)}; }

void Stream::send(const Json& message) { write(frame_of(message.dump())); }

void Stream::end(const Json& error) {
  write(frame_of((error.is_null() ? Json::object() : Json::object({{"error", error}})).dump(), kEndOfStream));
}

void Stream::write(std::string_view frame) {
  if (exchange_->status() == 0) {
    exchange_->add_header("Cache-Control", "no-store");
    exchange_->begin_stream(200, "application/connect+json");
  }
  exchange_->write(frame);
}

}  // namespace space::server::e2b
