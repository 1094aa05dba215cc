#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/process.hpp"

namespace space::guest {

// The processes that callers have started, by id. They outlive any connection.
class ProcessTable {
 public:
  void start(const Start& start);
  // Renews its lease. Throws "no_such_process".
  Process& find(const std::string& id);
  void release(const std::string& id);

  void watch(Watches& watches);
  // Collects the children that have ended, which include every orphan of the guest.
  void reap();
  // Enforces time-outs and leases, and forgets what has gone. Never call it from a watch.
  void tidy();

 private:
  void make_room(size_t limit);

  Cgroups cgroups_;
  std::map<std::string, std::unique_ptr<Process>> named_;
  std::vector<std::unique_ptr<Process>> released_;
  bool may_clean_up_ = false;
};

}  // namespace space::guest
