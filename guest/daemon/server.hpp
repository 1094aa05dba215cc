#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>

#include "guest/daemon/loop.hpp"
#include "guest/daemon/operations.hpp"
#include "guest/daemon/port.hpp"

namespace space::guest {

// Takes calls from the channel and answers them. It waits in the loop and nowhere else.
class Server {
 public:
  Server();

  [[noreturn]] void run();

 private:
  // One that could not be answered at once.
  struct OpenCall {
    OpenCall(Server& server, uint64_t serial, uint32_t stream, Answer answer);

    uint32_t stream;
    Answer answer;
    bool queued = false;
    bool overdue;
    Listener listener;
    Timer due;
  };

  void take_signals();
  void greet(const Message& message);
  void open_call(const Message& message);
  void queue(uint64_t serial);
  void answer_calls();
  bool try_to_answer(uint32_t stream, const Answer& answer, bool overdue);
  void refuse(uint32_t stream, const std::exception& error);
  bool congested();

  WatchedFd signals_;
  bool signalled_ = false;
  Operations operations_;
  std::unique_ptr<Port> port_;
  std::map<uint64_t, OpenCall> calls_;
  uint64_t last_serial_ = 0;
  std::deque<uint64_t> queued_;  // the calls that may have an answer now
};

}  // namespace space::guest
