#pragma once

#include <mutex>
#include <utility>

namespace space {

// Data that threads share, reachable only through its lock. Never hold the lock across I/O.
template <typename T>
class Guarded {
 public:
  class Locked {
   public:
    Locked(std::mutex& mutex, T& value) : lock_(mutex), value_(&value) {}
    T* operator->() const { return value_; }
    T& operator*() const { return *value_; }
    // For waiting on a condition variable.
    std::unique_lock<std::mutex>& hold() { return lock_; }

   private:
    std::unique_lock<std::mutex> lock_;
    T* value_;
  };

  Guarded() = default;
  explicit Guarded(T value) : value_(std::move(value)) {}

  Locked lock() const { return Locked(mutex_, value_); }
  T copy() const { return *lock(); }

 private:
  mutable std::mutex mutex_;
  mutable T value_{};
};

}  // namespace space
