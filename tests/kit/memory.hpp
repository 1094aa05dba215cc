#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/base/units.hpp"

namespace space::test {

// Notes how much memory a process has, to check later how far that has grown.
class MemoryWatch {
 public:
  // Fields of /proc/PID/status.
  static constexpr std::string_view kPeak = "VmHWM";
  static constexpr std::string_view kResident = "VmRSS";
  static constexpr std::string_view kAnonymous = "RssAnon";

  explicit MemoryWatch(pid_t pid, std::string_view field = kPeak);

  // A sanitizer holds freed memory back, and shadows the rest, so under one this only says that it checks nothing.
  void check_growth_below(Bytes limit) const;

 private:
  Bytes read() const;

  pid_t pid_;
  std::string field_;
  Bytes before_;
};

}  // namespace space::test
