#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "guest/daemon/loop.hpp"
#include "guest/daemon/streams.hpp"
#include "guest/protocol/messages.hpp"

namespace space::guest {

// What it counts as, toward the limits and as activity.
enum class Role { kCommand, kService, kOwnTask, kCopy, kFileTask, kConnection };

// Something that callers name by an id: a process, a command, a service or a connection. No call waits.
class Entry {
 public:
  explicit Entry(Role role) : role_(role) {}
  virtual ~Entry() = default;

  Role role() const { return role_; }
  Bell& changed() { return changed_; }

  virtual bool running() const = 0;
  // Whether it counts toward its role's limit.
  virtual bool takes_room() const { return true; }
  // Whether it has work to finish after its release.
  virtual bool lingers() const { return false; }

  // At most `limit` bytes.
  virtual Output read(const Read& read, size_t limit) = 0;
  virtual InputStream& input() = 0;
  virtual void signal(int /*number*/) {}
  virtual void resize(TerminalSize /*size*/) {}
  virtual void kill() {}

  // `expire` is called once no call has named it for this long. It may destroy the entry.
  void lease(Duration length, std::function<void()> expire);
  void renew_lease() { last_named_ = Clock::now(); }
  Clock::time_point last_named() const { return last_named_; }
  Clock::duration unnamed_for() const { return Clock::now() - last_named_; }

 private:
  Role role_;
  Bell changed_;
  Clock::time_point last_named_ = Clock::now();
  std::optional<Timer> lease_;
};

}  // namespace space::guest
