#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/gateway/guest.hpp"
#include "agent/gateway/route.hpp"
#include "agent/gateway/stream.hpp"

namespace space::gateway {

// For a request's head, a TLS handshake or a DNS query to arrive, and for a server to be reached.
constexpr Duration kOpeningLimit = 60s;

// What a connection is doing at present.
class Stage {
 public:
  virtual ~Stage() = default;
  // Does all that the streams allow. It is called again after anything has been read or sent.
  virtual void advance() = 0;
  // After a change of terms that has left the connection's route open: ends the requests that they forbid.
  virtual void reconsider() {}
};

// A guest's TCP connection, and the one that it may earn to a server. Both close with it.
class Connection final : public Job {
 public:
  // `discard` destroys it.
  Connection(Guest& its_guest, Fd accepted, uint16_t its_port, std::function<void(Connection&)> discard);

  // From the next pass on.
  void hand_over(std::unique_ptr<Stage> next);
  // After a change of terms or settings. The caller destroys it if it is then over().
  void reconsider();

  // Closes it after that long, or else once it has been idle for long. The later call holds.
  void close_after(Duration limit) { deadline_ = now() + limit; }
  void close_when_idle() { deadline_.reset(); }
  // Lets the server go, and closes once the guest has what was written to it.
  void finish();
  void close() { over_ = true; }
  // Resets both sides.
  void abort();
  bool over() const { return over_; }
  // Whether the present stage has more to do.
  bool goes_on() const { return !over_ && !next_; }

  Guest& guest;
  const uint16_t port;  // that the guest asked for
  Stream client;
  std::optional<Stream> server;
  std::optional<Route> route;

 private:
  void run() override;
  bool pass();

  std::function<void(Connection&)> discard_;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<Stage> next_;
  std::optional<Time> deadline_;
  Time last_active_ = now();
  bool over_ = false;
};

}  // namespace space::gateway
