#include "agent/gateway/connection.hpp"

#include <fmt/core.h>

#include <utility>

#include "support/base/log.hpp"

namespace space::gateway {
namespace {

constexpr Duration kIdleLimit = 1h;
constexpr Duration kLingerLimit = 10s;
constexpr int kPassesInRun = 3;

// A close with unread input would reset the connection and lose the last bytes, so this reads on for a while.
class Farewell final : public Stage {
 public:
  explicit Farewell(Connection& connection) : connection_(connection) {
    connection_.close_when_idle();
    connection_.client.end_sending();
  }

  void advance() override {
    Stream& client = connection_.client;
    connection_.server.reset();
    client.fill();
    client.input.clear();
    if (client.socket().failed) connection_.close();
    if (!client.flushed()) return;
    if (client.ended()) connection_.close();
    if (!std::exchange(lingers_, true)) connection_.close_after(kLingerLimit);
  }

 private:
  Connection& connection_;
  bool lingers_ = false;
};

}  // namespace

Connection::Connection(Guest& its_guest, Fd accepted, uint16_t its_port, std::function<void(Connection&)> discard)
    : Job(its_guest.lane),
      guest(its_guest),
      port(its_port),
      client(*this, guest.budget, std::move(accepted)),
      discard_(std::move(discard)) {
  client.meter_by(guest.upload, guest.download);
}

void Connection::hand_over(std::unique_ptr<Stage> next) {
  next_ = std::move(next);
  wake();
}

void Connection::finish() { hand_over(std::make_unique<Farewell>(*this)); }

void Connection::abort() {
  client.reset_on_close();
  if (server) server->reset_on_close();
  close();
}

void Connection::reconsider() {
  if (route && route->allowed()) {
    if (const auto event = why_ended(guest, *route)) {
      guest.log.record(*event);
      abort();
      return;
    }
  }
  if (Stage* stage = next_ ? next_.get() : stage_.get()) stage->reconsider();
  wake();
}

bool Connection::pass() {
  if (next_) stage_ = std::move(next_);
  stage_->advance();
  if (over_) return false;
  const bool server_moved = server && server->end_pass();
  const bool moved = client.end_pass() || server_moved;
  if (moved) last_active_ = now();
  return moved || next_;
}

void Connection::run() {
  const size_t used_before = guest.budget.used;
  bool more = !over_;
  try {
    for (int passes = 0; more && passes < kPassesInRun && (passes == 0 || !must_yield()); ++passes) more = pass();
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    abort();
  }
  if (!more || guest.budget.tight()) {
    client.trim();
    if (server) server->trim();
  }
  if (guest.budget.exceeded() && guest.budget.used > used_before) {
    guest.log.record({.protocol = "tcp",
                      .host = route ? route->event.host : "",
                      .port = port,
                      .outcome = policy::Outcome::kLimited,
                      .reason = fmt::format("its connections hold more than {} MiB", Budget::kLimit >> 20U)});
    abort();
  }
  if (over_ || reached(deadline_.value_or(last_active_ + kIdleLimit))) {
    std::exchange(discard_, nullptr)(*this);
  } else if (more) {
    wake();
  }
}

}  // namespace space::gateway
