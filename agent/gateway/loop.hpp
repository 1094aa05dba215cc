#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>

#include "support/base/fd.hpp"

// One thread runs the whole gateway, so nothing in it is locked, and nothing in it may block.
namespace space::gateway {

using Time = std::chrono::steady_clock::time_point;

class Job;
class Lane;

// Runs the jobs that are awake. Lanes take turns of equal length, however many jobs each has: what a lane
// takes beyond its turn comes off its next ones.
class Loop {
 public:
  Loop();

  void run();
  void stop() { stopped_ = true; }
  // As of the start of the running job.
  Time now() const { return now_; }

 private:
  friend class Job;
  friend class Lane;
  friend class Watched;

  void wait();
  void take_turn(Lane& lane);

  Fd poller_;
  Time now_ = Time::clock::now();
  std::deque<Lane*> busy_;
  std::multimap<Time, Job*> alarms_;
  bool stopped_ = false;
};

// The jobs of one VM, or the gateway's own. It outlives them, and none of them may destroy it.
class Lane {
 public:
  explicit Lane(Loop& loop) : loop_(&loop) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { std::erase(loop_->busy_, this); }

 private:
  friend class Job;
  friend class Loop;
  friend class Watched;

  Loop* loop_;
  std::deque<Job*> awake_;
  Time::duration overrun_{};
  bool busy_ = false;
};

// Work that goes on in short runs. A job may be woken for nothing, so each run looks at what there is to do.
class Job {
 public:
  explicit Job(Lane& lane) : lane_(&lane) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job();

  void wake();
  // Only the earliest time is kept, so a run asks again for each that it still needs. Asking for a later one is free.
  void wake_by(Time time);
  // Whether `time` has come. If not, the job is woken by then.
  bool reached(Time time);
  Time now() const { return lane_->loop_->now(); }
  // Whether this run has lasted a whole turn. Then the job leaves the rest of its work to another.
  bool must_yield() const;

 private:
  friend class Loop;
  friend class Watched;

  // It may destroy the job.
  virtual void run() = 0;

  Lane* lane_;
  std::optional<std::multimap<Time, Job*>::iterator> alarm_;
  bool awake_ = false;
};

// A non-blocking descriptor that wakes a job. The loop sets the flags, and the job clears one when it has used it up.
class Watched {
 public:
  Watched(Job& job, Fd fd);
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched();

  int get() const { return fd_.get(); }

  bool readable = false;
  bool writable = false;
  bool hung_up = false;  // the peer sends no more, though what it sent may be unread
  bool failed = false;

 private:
  friend class Loop;

  Job* job_;
  Fd fd_;
};

}  // namespace space::gateway
