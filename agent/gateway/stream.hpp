#pragma once

#include <memory>
#include <string_view>

#include "agent/gateway/budget.hpp"
#include "agent/gateway/buffer.hpp"
#include "agent/gateway/loop.hpp"
#include "agent/gateway/meter.hpp"
#include "agent/gateway/tls_session.hpp"

namespace space::gateway {

// One side of a connection: a TCP socket, with or without TLS. A peer's failures are states, not exceptions.
// A relay reads from one side only while the other has room, which is the back-pressure.
class Stream {
 public:
  Stream(Job& job, Budget& budget, Fd socket);
  void meter_by(Meter& incoming, Meter& outgoing);

  // From here on, starting with what is in `input`.
  void start_tls(std::unique_ptr<TlsSession> session);
  const TlsSession* tls() const { return tls_.get(); }

  // Appends to `input`, and says whether anything came, the end included. It reads only once in a pass.
  bool fill();
  bool ended() const { return ended_; }
  // It was reset, or its TLS is damaged. Input that came before may still be there to read.
  bool failed() const { return failed_ || socket_.failed; }

  // Queues the bytes, even if there is no room. They are dropped if the peer has gone.
  void write(std::string_view bytes);
  bool has_room() const;
  bool flushed() const { return wire_.empty() && unsealed_.empty(); }
  // Takes effect once all is flushed. A repeat does nothing.
  void end_sending();
  // Makes the close a reset, so that bytes on their way are lost and the peer does not take it for a proper end.
  void reset_on_close() const;

  // Sends what it can, and says whether anything has happened in this pass, so that another may get further.
  bool end_pass();
  void trim();
  const Watched& socket() const { return socket_; }

  Buffer input;

 private:
  enum class Sending { kOpen, kEnding, kEnded };

  void decrypt(std::string_view received);
  void seal();
  bool flush();

  Job* job_;
  Budget* budget_;
  Watched socket_;
  Throttle incoming_;
  Throttle outgoing_;
  std::unique_ptr<TlsSession> tls_;
  Buffer unsealed_;  // less than a record, which the next write may fill up
  Buffer wire_;
  Sending sending_ = Sending::kOpen;
  bool has_read_ = false;
  bool has_written_ = false;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace space::gateway
