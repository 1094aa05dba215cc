#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "agent/vm/channel_connection.hpp"
#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"

namespace space::agent {

// Calls on one daemon, from any number of threads, over a connection that it makes again after a break.
// It has no thread of its own: one of the waiting callers polls for all, so an idle or babbling guest costs nothing.
// An answer wakes that caller and its own, however many others wait.
class Channel {
 public:
  explicit Channel(std::function<Fd()> dial);

  // Returns the encoded reply, or throws the daemon's failure. `make_call` runs once the daemon is listening, and again
  // if the connection breaks before the answer.
  std::string call(const std::function<guest::Call()>& make_call, const Deadline& deadline);
  void disconnect();

 private:
  using Lock = std::unique_lock<std::mutex>;

  // A caller, which sleeps while another polls.
  struct Waiter {
    void wake();

    std::condition_variable_any bell;
    bool woken = false;
  };

  std::shared_ptr<ChannelConnection> connect(Lock& lock, const Deadline& deadline);
  // Nothing if the connection broke.
  std::optional<guest::Message> try_call(const std::function<guest::Call()>& make_call, const Deadline& deadline);
  // Returns when something may have changed.
  void wait(Lock& lock, Waiter& waiter, ChannelConnection& connection, const Deadline& deadline);
  void poll_for_all(Lock& lock, ChannelConnection& connection, const Deadline& deadline);
  void wake_all();

  std::function<Fd()> dial_;
  Fd wake_poller_;
  std::mutex mutex_;  // over all below, and over each connection
  std::condition_variable_any dialled_;
  std::set<Waiter*> sleepers_;
  std::shared_ptr<ChannelConnection> connection_;
  bool dialling_ = false;
  bool polling_ = false;
};

}  // namespace space::agent
