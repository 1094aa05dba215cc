#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/freezer.hpp"
#include "guest/daemon/identity.hpp"
#include "guest/daemon/loop.hpp"
#include "guest/daemon/process_table.hpp"
#include "guest/protocol/messages.hpp"

namespace space::guest {

// The answer to a call, which may have to wait.
struct Answer {
  // Asked at once, and again whenever the bell has rung. Once `overdue`, it must give a reply or throw.
  std::function<std::optional<std::string>(bool overdue)> attempt;
  Bell* bell = nullptr;
  Duration wait{};
};

// What each call means.
class Operations {
 public:
  Operations();

  // With the tasks, for the hello.
  const std::vector<std::string>& names() const { return names_; }
  Answer begin(const Call& call) const;

 private:
  template <typename Request, typename Handler>
  void add_waiting(Handler handler);
  template <typename Request, typename Handler>
  void add(Handler handler);

  void add_process_calls();
  void add_command_calls();
  void add_lifecycle_calls();

  Identity identity_;
  Cgroups cgroups_;
  ProcessTable processes_{cgroups_};
  Freezer freezer_{cgroups_};
  std::map<std::string, std::function<Answer(const Call&)>> handlers_;
  std::vector<std::string> names_;
};

}  // namespace space::guest
