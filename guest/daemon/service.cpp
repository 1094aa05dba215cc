#include "guest/daemon/service.hpp"

#include <algorithm>
#include <exception>

namespace space::guest {
namespace {

constexpr Duration kShortestPause = 100ms;
constexpr Duration kLongestPause = 30s;
// One that has run for this long starts again after the shortest pause.
constexpr Duration kHealthyRun = 30s;

}  // namespace

Service::Service(StartService request, const std::vector<std::string>& sandbox_env, Cgroups& cgroups)
    : Command(Role::kService, request.start, "",
              [this] {
                // What it has left behind could hold its port.
                kill();
                back_off();
              }),
      request_(std::move(request)),
      sandbox_env_(&sandbox_env),
      cgroups_(&cgroups),
      restart_([this] { start_again(); }) {
  start();
}

ProcessInfo Service::info() const {
  ProcessInfo info = Command::info();
  info.service = request_.name;
  info.restarts = restarts_;
  return info;
}

void Service::retire() {
  retired_ = true;
  restart_.cancel();
}

void Service::start() {
  Start start = request_.start;
  start.env.insert(start.env.end(), sandbox_env_->begin(), sandbox_env_->end());
  start.env.insert(start.env.end(), request_.own_env.begin(), request_.own_env.end());
  started_ = Clock::now();
  run(start, *cgroups_);
}

void Service::start_again() {
  const int code = info().exit->code;
  try {
    start();
    ++restarts_;
    complain("the service exited with code " + std::to_string(code) + ", and starts again");
  } catch (const std::exception& error) {
    complain(error.what());
    back_off();
  }
}

void Service::back_off() {
  if (retired_) return;
  const bool was_healthy = Clock::now() - started_ >= kHealthyRun;
  pause_ = was_healthy ? kShortestPause : std::clamp(pause_ * 2, kShortestPause, kLongestPause);
  restart_.set(pause_);
}

}  // namespace space::guest
