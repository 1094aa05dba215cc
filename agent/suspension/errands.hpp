#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/archive/archive.hpp"
#include "agent/node/resource.hpp"
#include "agent/node/workers.hpp"
#include "support/base/deadline.hpp"

namespace space::agent {

enum class Purpose { kSuspend, kBackUp, kWake, kWakeFromDisk, kRestore, kChangeStore };

// What is left of an errand once it has begun. Either may be empty.
struct Course {
  // Outside the sandbox's turn, so that a stuck store holds up nothing else. It may outlive the sandbox.
  std::function<void(const archive::Progress&, const std::stop_token&)> transfer;
  std::function<void(const Attempt&)> finish;
};

// Work on one sandbox that involves its store. It begins and finishes in the sandbox's turn, whoever has that.
class Errand {
 public:
  using Begin = std::function<Course(const Attempt&)>;

  Errand(Purpose purpose, Begin begin) : purpose_(purpose), begin_(std::move(begin)) {}

  Purpose purpose() const { return purpose_; }
  // Calls `take_turn` whenever the errand needs the sandbox's turn, and returns once it has ended. Throws its failure,
  // or as the deadline does, and then it goes on. `progress` may be empty.
  void await(const Deadline& deadline, const std::function<void()>& take_turn,
             const std::function<void(std::string_view)>& progress);

 private:
  friend class Errands;

  enum class Stage { kAsked, kTransferring, kTransferred, kEnded };
  struct Status {
    Stage stage = Stage::kAsked;
    std::optional<wire::Failure> failure;
    uint64_t done = 0;
    uint64_t total = 0;
  };

  // Does nothing to one that has ended.
  void enter(Stage stage, std::optional<wire::Failure> failure);

  Purpose purpose_;
  Begin begin_;
  Course course_;
  std::stop_source cancel_;
  Guarded<Status> status_;
  std::condition_variable_any changed_;
};

// A sandbox's errands, one at a time. Any thread may call it.
class Errands {
 public:
  struct Hooks {
    // Clears away what an errand has left, however it ended. Safe to repeat.
    std::function<void(const Attempt&)> tidy;
    // Not for one that was cancelled.
    std::function<void(const Attempt&, Purpose, const wire::Failure&)> failed;
  };

  Errands(Workers& workers, Hooks hooks) : workers_(&workers), hooks_(std::move(hooks)) {}
  // Waits a little for a cancelled transfer, whose open files would keep the node's store mounted.
  ~Errands();

  // Returns the one under way if `joins` accepts its purpose, and else cancels that for a new one.
  std::shared_ptr<Errand> ask(Purpose purpose, Errand::Begin begin, const std::function<bool(Purpose)>& joins);
  void cancel(const wire::Failure& why);
  void ask_for_tidying() { ++state_.lock()->messes; }

  std::optional<Purpose> under_way() const;
  bool is_tidy() const;
  bool wants_turn() const;
  // In the sandbox's turn: does all that waits for no store.
  void advance(const Attempt& attempt);

 private:
  struct State {
    std::shared_ptr<Errand> current;
    uint64_t messes = 0;
    uint64_t tidied = 0;
  };

  static void cancel(State& state, const wire::Failure& why);
  void tidy(const Attempt& attempt);
  void start_transfer(const std::shared_ptr<Errand>& errand);
  void end(const Attempt& attempt, const std::shared_ptr<Errand>& errand, std::optional<wire::Failure> failure);

  Workers* workers_;
  Hooks hooks_;
  Guarded<State> state_;
  std::shared_ptr<void> transfers_ = std::make_shared<char>();  // each holds a copy
};

}  // namespace space::agent
