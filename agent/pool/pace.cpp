#include "agent/pool/pace.hpp"

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/undo.hpp"

namespace space::agent {

void Pace::run(const std::stop_token& stop, const std::function<void()>& work) {
  Duration wait{};
  {
    auto turns = turns_.lock();
    const uint64_t ticket = turns->waiting.emplace_back(turns->next_ticket++);
    const bool has_come = changed_.wait(turns.hold(), stop,
                                        [&] { return turns->waiting.front() == ticket && turns->running < at_once_; });
    std::erase(turns->waiting, ticket);
    changed_.notify_all();
    if (!has_come) throw Error("cancelled", "it was stopped while it waited for its turn");
    ++turns->running;
    const auto now = std::chrono::steady_clock::now();
    const auto start = std::max(now, turns->next_start);
    turns->next_start = start + gap_;
    wait = std::chrono::ceil<Duration>(start - now);
  }
  const Undo leave([this] {
    --turns_.lock()->running;
    changed_.notify_all();
  });
  const Deadline deadline(1h, stop);
  if (!deadline.pause(wait)) deadline.check("waiting for its turn");
  work();
}

}  // namespace space::agent
