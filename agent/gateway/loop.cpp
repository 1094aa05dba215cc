#include "agent/gateway/loop.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::gateway {
namespace {

constexpr auto kTurn = 500us;
// No run takes so long, unless the whole process was held up, which is not the lane's doing.
constexpr Time::duration kLongestOverrun = 100ms;
constexpr Duration kLongestWait = 1h;
constexpr int kEventsAtOnce = 1024;

}  // namespace

Loop::Loop() : poller_(check_errno(epoll_create1(EPOLL_CLOEXEC), "start the gateway's loop")) {}

void Loop::run() {
  while (!stopped_) {
    wait();
    for (size_t turns = busy_.size(); turns > 0 && !busy_.empty(); --turns) {
      Lane* lane = busy_.front();
      busy_.pop_front();
      // With no other lane to make way for, sitting turns out would only spin.
      if (busy_.empty()) lane->overrun_ = {};
      take_turn(*lane);
      lane->busy_ = !lane->awake_.empty();
      if (lane->busy_) busy_.push_back(lane);
    }
  }
}

// No job runs in here, so none of the descriptors can have gone.
void Loop::wait() {
  Duration limit = busy_.empty() ? kLongestWait : 0ms;
  if (!alarms_.empty()) limit = std::clamp(std::chrono::ceil<Duration>(alarms_.begin()->first - now_), 0ms, limit);
  std::array<epoll_event, kEventsAtOnce> events;
  const int count = epoll_wait(poller_.get(), events.data(), kEventsAtOnce, static_cast<int>(limit.count()));
  if (count < 0 && errno != EINTR) throw_errno("wait for traffic");
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    Watched& watched = *static_cast<Watched*>(event.data.ptr);
    watched.failed |= (event.events & EPOLLERR) != 0;
    watched.hung_up |= (event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    watched.readable |= (event.events & EPOLLIN) != 0 || watched.hung_up;
    watched.writable |= (event.events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
    watched.job_->wake();
  }
  now_ = Time::clock::now();
  while (!alarms_.empty() && alarms_.begin()->first <= now_) {
    Job* job = alarms_.begin()->second;
    alarms_.erase(alarms_.begin());
    job->alarm_.reset();
    job->wake();
  }
}

void Loop::take_turn(Lane& lane) {
  const Time end = now_ + kTurn - lane.overrun_;
  for (size_t runs = lane.awake_.size(); runs > 0 && !lane.awake_.empty() && now_ < end; --runs) {
    Job* job = lane.awake_.front();
    lane.awake_.pop_front();
    job->awake_ = false;
    try {
      job->run();
    } catch (const std::exception& error) {
      log::error("{}", error.what());
    }
    now_ = Time::clock::now();
  }
  lane.overrun_ = std::clamp(now_ - end, Time::duration::zero(), kLongestOverrun);
}

Job::~Job() {
  if (awake_) std::erase(lane_->awake_, this);
  if (alarm_) lane_->loop_->alarms_.erase(*alarm_);
}

void Job::wake() {
  if (std::exchange(awake_, true)) return;
  lane_->awake_.push_back(this);
  if (!std::exchange(lane_->busy_, true)) lane_->loop_->busy_.push_back(lane_);
}

void Job::wake_by(Time time) {
  if (alarm_ && (*alarm_)->first <= time) return;
  auto& alarms = lane_->loop_->alarms_;
  if (alarm_) alarms.erase(*alarm_);
  alarm_ = alarms.emplace(time, this);
}

bool Job::reached(Time time) {
  if (time <= now()) return true;
  wake_by(time);
  return false;
}

bool Job::must_yield() const { return Time::clock::now() >= now() + kTurn; }

Watched::Watched(Job& job, Fd fd) : job_(&job), fd_(std::move(fd)) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data{.ptr = this}};
  check_errno(epoll_ctl(job.lane_->loop_->poller_.get(), EPOLL_CTL_ADD, get(), &event), "watch a socket");
}

// Closing is not enough while another process has a copy, as the agent has of a listener that it has just sent.
Watched::~Watched() { epoll_ctl(job_->lane_->loop_->poller_.get(), EPOLL_CTL_DEL, get(), nullptr); }

}  // namespace space::gateway
