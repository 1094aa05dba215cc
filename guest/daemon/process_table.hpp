#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/command.hpp"
#include "guest/daemon/connection.hpp"
#include "guest/daemon/entry.hpp"
#include "guest/protocol/commands.hpp"
#include "guest/protocol/connections.hpp"
#include "guest/protocol/lifecycle.hpp"

namespace space::guest {

// The processes and connections that callers have made, by id. They outlive any connection of the channel.
class ProcessTable {
 public:
  explicit ProcessTable(Cgroups& cgroups);

  // These four do nothing if something has the id.
  void start(const Start& start);
  void spawn(const Spawn& spawn);
  void start_service(StartService request);
  void connect(const Connect& request);

  // These three renew its lease. They throw "no_such_process".
  Entry& find(const std::string& id);
  Command& find_command(const std::string& id);
  Connection& find_connection(const std::string& id);
  void release(const std::string& id);

  void set_sandbox_env(std::vector<std::string> env) { sandbox_env_ = std::move(env); }
  ProcessList list() const;
  Activity activity() const;

 private:
  void add(const std::string& id, std::unique_ptr<Entry> entry, uint64_t lease_ms);
  // Whether fewer than `limit` have these roles, once those that have ended and lost their caller are released.
  bool make_room(std::initializer_list<Role> roles, size_t limit);
  void require_room(Role role);
  void forget_oldest_exited();
  void sweep_lingering();

  Cgroups* cgroups_;
  std::vector<std::string> sandbox_env_;
  std::map<std::string, std::unique_ptr<Entry>> named_;
  std::vector<std::unique_ptr<Entry>> lingering_;
  Timer sweep_;
  uint64_t changes_ = 0;
};

}  // namespace space::guest
