#include "planner/apply/apply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "agent/wire/redactor.hpp"
#include "planner/apply/attempt.hpp"
#include "planner/apply/bookkeeping.hpp"
#include "planner/apply/calls.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMaxGoalsInCall = 2'500;
constexpr size_t kMaxBytesInCall = 4 << 20;
constexpr size_t kMaxCalls = 64;
constexpr Duration kTick = 200ms;

class Scheduler {
 public:
  Scheduler(const Plan& plan, const std::vector<Step>& steps, const ApplySetup& setup)
      : plan_(&plan),
        steps_(&steps),
        setup_(&setup),
        attempts_(plan, steps, setup),
        redactor_(plan.manifest->sensitive_values),
        calls_(plan.state->fleet),
        done_(steps.size()) {
    for (size_t index = 0; index < steps.size(); ++index) {
      needs_.push_back(steps[index].needs);
      if (steps[index].needs == 0) ready_.push_back(index);
    }
  }

  ApplyResult run() {
    write(opening_change(*plan_, *steps_, attempts_, setup_->nodes));
    while (!setup_->stop.stop_requested()) {
      if (may_launch()) {
        launch();
      } else if (in_flight_ == 0 && ready_.empty()) {
        break;
      } else {
        setup_->listener->caught_up();
        settle(calls_.take({kTick, setup_->stop}));
      }
    }
    calls_.abandon();
    std::vector<Reply> last = calls_.take(0ms);
    // We broke those calls ourselves, so they are no failures.
    std::erase_if(last, [](const Reply& reply) { return reply.type == Reply::Type::kUnknown; });
    settle(std::move(last));
    ApplyResult outcome = result();
    if (outcome.complete()) write(closing_change(*plan_));
    return outcome;
  }

 private:
  void write(const StateChange& change) const {
    if (!change.empty()) setup_->state->write(change);
  }

  // With a long queue, slots are left to add up, or each result would be followed by a batch of one.
  bool may_launch() const {
    const size_t least = std::clamp<size_t>(setup_->parallelism / 16, 1, kMaxGoalsInCall);
    return !ready_.empty() && calls_.running() < kMaxCalls &&
           setup_->parallelism - in_flight_ >= std::min(ready_.size(), least);
  }

  void launch() {
    StateChange intents;
    std::vector<Call> calls;
    std::map<wire::Node*, size_t> shared_call;
    size_t bytes = 0;
    while (!ready_.empty() && in_flight_ < setup_->parallelism && intents.saved.size() < kMaxGoalsInCall &&
           bytes < kMaxBytesInCall && calls_.running() + calls.size() < kMaxCalls) {
      const size_t index = ready_.front();
      ready_.pop_front();
      const Step& step = (*steps_)[index];
      wire::Node* node = nullptr;
      wire::Goal goal;
      try {
        node = &node_named(attempts_.node_of(step));
        goal = attempts_.goal(step);
      } catch (const std::exception& thrown) {
        fail(index, failure_of(thrown));
        continue;
      }
      // A step with files to send gets a call of its own, so that they hold up no other.
      const bool uploads = step.action != Action::kDelete && !step.change->desired->uploads.empty();
      const size_t place = uploads ? calls.size() : shared_call.try_emplace(node, calls.size()).first->second;
      if (place == calls.size()) calls.push_back({.node = node});
      if (uploads) calls[place].uploads = step.change->desired->uploads;
      bytes += goal.spec.dump().size() + goal.memo.size();
      calls[place].batch.goals.push_back(std::move(goal));
      calls[place].steps.push_back(index);
      intents.saved.push_back(attempts_.intent(step));
      ++in_flight_;
    }
    write(intents);
    for (Call& call : calls) {
      for (const size_t index : call.steps) setup_->listener->started((*steps_)[index]);
      calls_.start(std::move(call));
    }
  }

  wire::Node& node_named(const std::string& name) const {
    const auto found = setup_->nodes.find(name);
    if (found == setup_->nodes.end() || found->second == nullptr) {
      throw Error("unreachable", fmt::format("there is no way to reach node {}", name));
    }
    return *found->second;
  }

  // What arrives during one transaction shares the next.
  void settle(std::vector<Reply> replies) {
    StateChange results;
    for (Reply& reply : replies) {
      redactor_.redact(reply.progress);
      redactor_.redact(reply.failure);
      if (reply.type == Reply::Type::kDone) attempts_.record_success((*steps_)[reply.step], results);
      if (reply.type == Reply::Type::kFailed) attempts_.record_failure((*steps_)[reply.step], reply.failure, results);
    }
    write(results);

    for (const Reply& reply : replies) {
      if (reply.type == Reply::Type::kProgress) {
        setup_->listener->progressed((*steps_)[reply.step], reply.progress);
        continue;
      }
      --in_flight_;
      if (reply.type == Reply::Type::kDone) {
        succeed(reply.step);
      } else {
        fail(reply.step, reply.failure);
      }
    }
  }

  void succeed(size_t index) {
    done_[index] = true;
    setup_->listener->finished((*steps_)[index], nullptr);
    for (const size_t dependant : (*steps_)[index].dependants) {
      if (--needs_[dependant] == 0) ready_.push_back(dependant);
    }
  }

  // Its dependants simply never become ready.
  void fail(size_t index, const wire::Failure& failure) {
    failures_[index] = failure;
    setup_->listener->finished((*steps_)[index], &failure);
  }

  ApplyResult result() const {
    ApplyResult result;
    for (size_t index = 0; index < steps_->size(); ++index) {
      const Step* step = &(*steps_)[index];
      if (failures_.contains(index)) {
        result.failed.push_back({step, failures_.at(index)});
      } else {
        (done_[index] ? result.done : result.unfinished).push_back(step);
      }
    }
    return result;
  }

  const Plan* plan_;
  const std::vector<Step>* steps_;
  const ApplySetup* setup_;
  Attempts attempts_;
  wire::Redactor redactor_;
  Calls calls_;
  std::vector<size_t> needs_;  // for each step, how many it still waits for
  std::deque<size_t> ready_;
  size_t in_flight_ = 0;
  std::vector<bool> done_;
  std::map<size_t, wire::Failure> failures_;
};

}  // namespace

std::string random_id(std::string_view kind) {
  constexpr std::string_view kLetters = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string suffix = random_bytes(12);
  for (char& letter : suffix) letter = kLetters[static_cast<unsigned char>(letter) % kLetters.size()];
  return fmt::format("{}-{}", kind, suffix);
}

void check_not_ahead(const Plan& plan) {
  if (plan.ahead.empty()) return;
  const auto& [id, generation] = *plan.ahead.begin();
  const Record& record = *std::ranges::find(plan.state->records, id, &Record::id);
  throw Error("node_ahead",
              fmt::format("node {} is ahead of the database for {}: it has {} at generation {}, and the database at {}",
                          record.node, counted(plan.ahead.size(), "resource", "resources"), record.address.text(),
                          generation, record.generation),
              "the database may be an old copy: use the current one, or rebuild state from the node with "
              "`space state rm '*'` and `space import`");
}

ApplyResult run_steps(const Plan& plan, const std::vector<Step>& steps, const ApplySetup& setup) {
  check_not_protected(plan);
  return Scheduler(plan, steps, setup).run();
}

}  // namespace space::planner
