#include "cli/exec/daemon_link.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "cli/find_sandbox.hpp"
#include "cli/stack/installation.hpp"
#include "support/base/error.hpp"
#include "support/base/guarded.hpp"

namespace space::cli {
namespace {

constexpr Duration kRetryPause = 200ms;

// An agent that is stopping answers "cancelled".
bool may_pass(const Error& error) {
  constexpr std::array<std::string_view, 5> kCodes{"unreachable", "cancelled", "disconnected", "timeout", "busy"};
  return std::ranges::find(kCodes, error.code()) != kCodes.end();
}

class Link {
 public:
  explicit Link(const FoundSandbox& sandbox)
      : id_(sandbox.id), route_(wire::call_through_agent(sandbox.node, sandbox.id)) {}

  std::string call(std::string_view operation, const std::string& argument, const Deadline& deadline) {
    for (bool agent_away = false;;) {
      try {
        if (agent_away) look_again();
        return route_.copy()(operation, argument, deadline);
      } catch (const Error& error) {
        if (!may_pass(error) || !deadline.pause(kRetryPause)) throw;
        agent_away = error.code() == "unreachable";
      }
    }
  }

 private:
  // One thread looks for all. The others go on trying the route, and so come upon the new one.
  void look_again() {
    const std::unique_lock looking(looking_, std::try_to_lock);
    if (!looking) return;
    wire::CallDaemon found = wire::call_through_agent(reconnect_to_agent(), id_);
    *route_.lock() = std::move(found);
  }

  std::string id_;
  Guarded<wire::CallDaemon> route_;
  std::mutex looking_;
};

}  // namespace

wire::CallDaemon link_to_daemon(const std::string& address_or_id) {
  return std::bind_front(&Link::call, std::make_shared<Link>(find_sandbox(address_or_id)));
}

}  // namespace space::cli
