#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>

#include "agent/sandbox/machine.hpp"
#include "support/base/deadline.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// When one sandbox was last in use. It is not stored, so the time counts anew from an agent's start. Any thread may
// call it.
class Idleness {
 public:
  void touch() const;
  // It is in use while the result lives, which may be longer than this.
  std::shared_ptr<void> hold() const;

  bool has_lasted(Duration limit) const;
  // Whether it is time for look(), which must come several times within the limit.
  bool wants_look(Duration limit) const;
  // Counts a command that runs, an open connection and traffic since the last look as use.
  void look(const Machine& machine, const std::stop_token& stop) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct State {
    Clock::time_point used = Clock::now();
    Clock::time_point looked;
    int64_t holds = 0;
    int64_t packets = 0;
  };

  std::shared_ptr<Guarded<State>> state_ = std::make_shared<Guarded<State>>();
};

}  // namespace space::agent
