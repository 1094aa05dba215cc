#pragma once

#include <string>
#include <vector>

#include "guest/daemon/command.hpp"

namespace space::guest {

// A command that starts again whenever it ends, after a pause that grows while it keeps failing.
class Service final : public Command {
 public:
  // `sandbox_env` is read at each start. Both it and `cgroups` must outlive the service.
  Service(StartService request, const std::vector<std::string>& sandbox_env, Cgroups& cgroups);

  ProcessInfo info() const override;
  // It starts no more.
  void retire();

 private:
  void start();
  void start_again();
  void back_off();

  StartService request_;
  const std::vector<std::string>* sandbox_env_;
  Cgroups* cgroups_;
  Timer restart_;
  Clock::time_point started_;
  Duration pause_{};
  uint32_t restarts_ = 0;
  bool retired_ = false;
};

}  // namespace space::guest
