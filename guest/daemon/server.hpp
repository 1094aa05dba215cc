#pragma once

#include <list>
#include <memory>

#include "guest/daemon/identity.hpp"
#include "guest/daemon/operations.hpp"
#include "guest/daemon/port.hpp"
#include "guest/daemon/process_table.hpp"

namespace space::guest {

// The daemon's one loop. It waits in poll and nowhere else.
class Server {
 public:
  Server();

  [[noreturn]] void run();

 private:
  struct OpenCall {
    uint32_t stream;
    Answer answer;
    Clock::time_point due;
  };

  void wait();
  void take_signals();
  void greet(const Message& message);
  void open_call(const Message& message);
  void answer_calls();
  bool try_to_answer(const OpenCall& call);
  void refuse(uint32_t stream, const std::exception& error);
  bool congested();

  Fd signals_;
  Identity identity_;
  ProcessTable processes_;
  Operations operations_;
  std::unique_ptr<Port> port_;
  std::list<OpenCall> calls_;
};

}  // namespace space::guest
