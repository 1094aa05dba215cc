#pragma once

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guest/protocol/frames.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"

namespace space::agent {

// One connection to a daemon, from its greeting to its end. No call waits, and its owner supplies the lock.
// Whatever the guest sends, it holds no more than one message beyond the answers that were given credit.
class ChannelConnection {
 public:
  explicit ChannelConnection(Fd socket);

  // Sends and receives what it can.
  void exchange();
  // What to wait for before the next exchange.
  pollfd interest() const;
  // Calls that are under way throw `fault`. With none, they may be repeated on another connection.
  void close(std::optional<Error> fault = std::nullopt);

  bool greeted() const { return greeted_; }
  bool closed() const { return closed_; }
  const std::optional<Error>& fault() const { return fault_; }

  // Once greeted. Returns the call's stream. An exchange calls `on_answer`, unless the stream was abandoned.
  uint32_t open(const guest::Call& call, std::function<void()> on_answer);
  std::optional<guest::Message> take_answer(uint32_t stream);
  // Its answer will be thrown away.
  void abandon(uint32_t stream);
  // Whether a later call has been answered, which shows that the daemon has read this one.
  bool has_passed(uint32_t stream) const { return latest_answered_ > stream; }

 private:
  struct Stream {
    uint32_t credit = 0;
    std::function<void()> on_answer;  // empty once abandoned
    std::optional<guest::Message> answer;
  };

  void say_hello();
  void send();
  void receive();
  void take_greeting(const guest::Message& message);
  void take(guest::Message message);

  Fd socket_;
  guest::FrameWriter outgoing_;
  guest::FrameReader incoming_;
  std::string nonce_;
  std::chrono::steady_clock::time_point hello_due_;
  size_t stale_bytes_ = 0;
  bool greeted_ = false;
  std::vector<std::string> operations_;
  std::map<uint32_t, Stream> streams_;
  uint32_t last_stream_ = 0;
  uint32_t latest_answered_ = 0;
  bool closed_ = false;
  std::optional<Error> fault_;
};

}  // namespace space::agent
