#include "agent/gateway/dial.hpp"
#include "agent/gateway/stages.hpp"
#include "agent/gateway/tls_hello.hpp"

namespace space::gateway {
namespace {

class RawRelay final : public Stage {
 public:
  explicit RawRelay(Connection& connection)
      : connection_(connection),
        obstacle_(count_toward_rate(connection.guest, connection.guest.requests, connection.now())) {
    if (!obstacle_) dial_.emplace(connection);
  }

  void advance() override {
    if (connection_.client.failed()) {
      connection_.abort();
      return;
    }
    if (dial_) {
      if (!dial_->advance()) return;
      obstacle_ = dial_->obstacle();
      dial_.reset();
      if (!obstacle_) connection_.guest.log.record(connection_.route->event);
    }
    if (obstacle_) {
      refuse();
      return;
    }
    pump(connection_.client, *connection_.server);
    pump(*connection_.server, connection_.client);
    close_if_drained(connection_);
  }

 private:
  void refuse() {
    const policy::Event& event = connection_.route->event;
    connection_.guest.log.record(refusal_of(event, *obstacle_).event);
    if (event.protocol != "tls") {
      connection_.abort();
      return;
    }
    connection_.client.write(kTlsRefusal);
    connection_.finish();
  }

  Connection& connection_;
  std::optional<Obstacle> obstacle_;
  std::optional<Dial> dial_;
};

}  // namespace

std::unique_ptr<Stage> relay_raw(Connection& connection) { return std::make_unique<RawRelay>(connection); }

void pump(Stream& from, Stream& to) {
  if (!to.has_room()) return;
  from.fill();
  to.write(from.input.view());
  from.input.clear();
  if (from.ended() && !from.failed()) to.end_sending();
}

void close_if_drained(Connection& connection) {
  const Stream& client = connection.client;
  const Stream& server = *connection.server;
  if (!server.ended() || !server.input.empty() || !client.flushed()) return;
  if (server.failed()) {
    connection.abort();
  } else if (client.ended() && client.input.empty() && server.flushed()) {
    connection.close();
  }
}

}  // namespace space::gateway
