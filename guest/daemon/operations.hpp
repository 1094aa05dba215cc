#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "guest/daemon/identity.hpp"
#include "guest/daemon/process_table.hpp"
#include "guest/protocol/messages.hpp"

namespace space::guest {

// The answer to a call, which may have to wait for a process.
struct Answer {
  // Asked at each turn of the loop. Once `overdue`, it must give a reply.
  std::function<std::optional<std::string>(bool overdue)> attempt;
  uint32_t wait_ms = 0;
};

// What each call means.
class Operations {
 public:
  Operations(const Identity& identity, ProcessTable& processes);

  // With the tasks, for the hello.
  const std::vector<std::string>& names() const { return names_; }
  Answer begin(const Call& call) const;

 private:
  template <typename Request, typename Handler>
  void add_waiting(Handler handler);
  template <typename Request, typename Handler>
  void add(Handler handler);

  std::map<std::string, std::function<Answer(const Call&)>> handlers_;
  std::vector<std::string> names_;
};

}  // namespace space::guest
