#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/gateway/loop.hpp"

namespace space::gateway {

// The gateway's end of one agent's control connection.
class AgentLink final : public Job {
 public:
  // Takes a request's line and the descriptors that came with it, and gives the reply's line.
  using Obey = std::function<std::string(std::string_view line, std::vector<Fd> fds)>;

  // `discard` destroys it, once the agent has gone.
  AgentLink(Lane& lane, Fd socket, Obey obey, std::function<void(AgentLink&)> discard);

 private:
  void run() override;
  // False once the agent has gone.
  bool read_request();
  bool send_reply();

  Watched socket_;
  Obey obey_;
  std::function<void(AgentLink&)> discard_;
  std::string line_;
  std::vector<Fd> fds_;
  std::string unsent_;
};

}  // namespace space::gateway
