#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <string>

#include "agent/sandbox/host.hpp"

namespace space::agent {

// Keeps one guest from taking the last of the store. While free space is below the reserve, it pauses each machine that
// goes on writing; once there is room again, it resumes them. One thread calls it, several times a second.
class StoreGuard {
 public:
  explicit StoreGuard(Host& host) : host_(&host) {}

  void check();

 private:
  void hold_writers();
  void resume_held();

  Host* host_;
  // What each machine had written when room ran short. Empty while there is room.
  std::map<std::string, uint64_t> written_before_;
  // Each on a thread of its own, so that a VMM which is slow to pause lets no other write on.
  std::map<std::string, std::future<void>> holds_under_way_;
  uint64_t checks_with_room_ = 0;  // in a row
};

}  // namespace space::agent
