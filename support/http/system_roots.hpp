#pragma once

namespace space::http {

// cpprestsdk loads the system's root certificates for each new connection, with no way to turn that off. Parsing them
// takes ten times as long as the rest of a call. While one of these is on, this thread's connections skip it.
class SkipSystemRoots {
 public:
  explicit SkipSystemRoots(bool on);
  SkipSystemRoots(const SkipSystemRoots&) = delete;
  SkipSystemRoots& operator=(const SkipSystemRoots&) = delete;
  ~SkipSystemRoots();
};

}  // namespace space::http
