#pragma once

#include <functional>
#include <utility>

namespace space {

// Undoes half-made work when it leaves scope, unless commit() came first.
class Undo {
 public:
  explicit Undo(std::function<void()> action) : action_(std::move(action)) {}
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo() {
    try {
      if (action_) action_();
    } catch (...) {
      // Ignored: the failure that is being undone is the one to report.
    }
  }

  void commit() { action_ = nullptr; }

 private:
  std::function<void()> action_;
};

}  // namespace space
