#include "planner/apply/apply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "agent/wire/failure.hpp"
#include "agent/wire/installation_store.hpp"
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
        most_calls_(kMaxCalls + (2 * setup.nodes.size())),
        tracks_(steps.size()),
        silent_(setup.silent) {
    for (size_t index = 0; index < steps.size(); ++index) {
      tracks_[index].needs = steps[index].needs;
      if (steps[index].needs == 0) ready_.push_back(index);
    }
  }

  ApplyResult run() {
    write(opening_change(*plan_, *steps_, attempts_, setup_->nodes, *setup_->kinds));
    while (!setup_->stop.stop_requested()) {
      if (!ended_.empty()) {
        conclude();
      } else if (!ready_.empty()) {
        for (const size_t index : std::exchange(ready_, {})) begin(index);
      } else if (may_launch()) {
        launch();
      } else if (in_flight_ == 0 && queued_ == 0) {
        break;
      } else {
        setup_->listener->caught_up();
        for (Reply& reply : calls_.take({kTick, setup_->stop})) settle(reply);
      }
    }
    hang_up();
    ApplyResult outcome = result();
    if (outcome.complete()) write(closing_change(*plan_));
    return outcome;
  }

 private:
  struct Track {
    size_t needs = 0;               // how many steps it still waits for
    bool is_held = false;           // on every node
    std::set<std::string> held_on;  // nodes on which a step before it is not done
    bool has_started = false;
    bool has_ended = false;
    bool sends_in_full = false;  // its build could not be fetched
    Fanout fanout;

    bool is_done() const { return has_ended && !is_held && fanout.missed().empty(); }
  };

  // One transaction, and the calls that wait for it.
  struct Launch {
    StateChange intents;
    std::vector<size_t> started;
    std::vector<Call> calls;
    size_t goals = 0;
    size_t bytes = 0;
  };

  void write(const StateChange& change) const {
    if (!change.empty()) setup_->state->write(change);
  }

  void begin(size_t index) {
    const Step& step = (*steps_)[index];
    Track& track = tracks_[index];
    const std::vector<std::string> nodes = attempts_.nodes_of(step);
    const bool is_delete = step.action == Action::kDelete;
    // What is replaced stays until its successor can be made.
    if (is_delete && !track.held_on.empty()) {
      const auto is_held = [&](const auto& entry) { return track.held_on.contains(entry.first); };
      track.is_held = track.is_held || !plan_->placement || std::ranges::any_of(step.change->nodes, is_held);
    }
    track.fanout.begin(nodes, is_delete ? "" : step.change->first_node,
                       step.record() == nullptr || !step.record()->existed);
    for (const std::string& node : nodes) {
      if (track.is_held || (!is_delete && track.held_on.contains(node))) track.fanout.pass_over(node);
    }
    advance(index);
  }

  // Call it after each change to a step's fanout.
  void advance(size_t index) {
    Fanout& fanout = tracks_[index].fanout;
    for (const std::string& node : fanout.take_ready()) enqueue(index, node);
    if (fanout.has_ended()) ended_.push_back(index);
  }

  void enqueue(size_t index, const std::string& node) {
    queues_[node].push_back(index);
    ++queued_;
  }

  // With a long queue, slots are left to add up, or each result would be followed by a batch of one.
  bool may_launch() const {
    const size_t least = std::clamp<size_t>(setup_->parallelism / 16, 1, kMaxGoalsInCall);
    return queued_ > 0 && calls_.running() < most_calls_ &&
           setup_->parallelism - in_flight_ >= std::min(queued_, least);
  }

  bool has_room_in(const Launch& launch) const {
    return in_flight_ < setup_->parallelism && launch.goals < kMaxGoalsInCall && launch.bytes < kMaxBytesInCall;
  }

  // Node by node, so that a call takes all that waits for its node.
  void launch() {
    Launch launch;
    for (auto& [node, queue] : queues_) {
      std::optional<size_t> shared_call;
      while (!queue.empty() && has_room_in(launch) &&
             (calls_.running() + launch.calls.size() < most_calls_ || (shared_call && !sends_files(queue.front())))) {
        const size_t index = queue.front();
        queue.pop_front();
        --queued_;
        try {
          add_goal(launch, index, node, shared_call);
        } catch (const std::exception& thrown) {
          tracks_[index].fanout.fail(node, wire::failure_of(thrown), false);
          advance(index);
        }
      }
    }
    write(launch.intents);
    for (const size_t index : launch.started) setup_->listener->started((*steps_)[index]);
    for (Call& call : launch.calls) calls_.start(std::move(call));
  }

  bool has_files(size_t index) const {
    const Step& step = (*steps_)[index];
    return step.action != Action::kDelete && !step.change->desired->uploads.empty();
  }

  bool sends_files(size_t index) const {
    return has_files(index) && (!tracks_[index].fanout.follows_first() || tracks_[index].sends_in_full);
  }

  void add_goal(Launch& launch, size_t index, const std::string& name, std::optional<size_t>& shared_call) {
    const Step& step = (*steps_)[index];
    wire::Node& node = node_named(name);
    wire::Goal goal = attempts_.goal(step, name);
    // A step with files to send gets a call of its own, so that they hold up no other.
    const bool uploads = sends_files(index);
    if (has_files(index) && !uploads) goal.secrets.set(wire::kInstallOnly, true);
    if (!uploads && !shared_call) shared_call = launch.calls.size();
    const size_t place = uploads ? launch.calls.size() : shared_call.value_or(0);
    if (place == launch.calls.size()) launch.calls.push_back({.name = name, .node = &node});
    Call& call = launch.calls[place];
    if (uploads) call.uploads = step.change->desired->uploads;
    launch.bytes += goal.spec.dump().size() + goal.memo.size();
    ++launch.goals;
    call.batch.goals.push_back(std::move(goal));
    call.steps.push_back(index);
    ++in_flight_;
    if (std::exchange(tracks_[index].has_started, true)) return;
    launch.intents.saved.push_back(attempts_.intent(step));
    launch.started.push_back(index);
  }

  wire::Node& node_named(const std::string& name) const {
    if (plan_->state->is_removed(name)) {
      throw Error("node_removed",
                  fmt::format("node {} was removed, and its sandboxes are still to be restored or given up", name),
                  "a `space server` does that: see `space failover ls`, and then apply again");
    }
    if (const auto silent = silent_.find(name); silent != silent_.end()) {
      throw Error("unreachable", fmt::format("node {} did not answer: {}", name, silent->second));
    }
    const auto found = setup_->nodes.find(name);
    if (found == setup_->nodes.end() || found->second == nullptr) {
      throw Error("unreachable", fmt::format("there is no way to reach node {}", name));
    }
    return *found->second;
  }

  void settle(Reply& reply) {
    redactor_.redact(reply.progress);
    redactor_.redact(reply.failure);
    const Step& step = (*steps_)[reply.step];
    Track& track = tracks_[reply.step];
    if (reply.type == Reply::Type::kProgress) {
      setup_->listener->progressed(step, step.change->nodes.size() > 1
                                             ? fmt::format("{} (node {})", reply.progress, reply.node)
                                             : reply.progress);
      return;
    }
    --in_flight_;
    if (reply.type == Reply::Type::kDone) {
      track.fanout.confirm(reply.node);
    } else if (reply.failure.code == "template_unpublished" && sent_again_.emplace(reply.step, reply.node).second) {
      track.sends_in_full = true;
      enqueue(reply.step, reply.node);
    } else {
      track.fanout.fail(reply.node, with_its_node(reply), reply.type == Reply::Type::kFailed);
    }
    advance(reply.step);
  }

  // A node that falls silent is not called again, so it costs one wait.
  wire::Failure with_its_node(const Reply& reply) {
    wire::Failure failure = reply.failure;
    if (!plan_->placement) return failure;
    if (reply.type == Reply::Type::kUnknown && failure.code == "unreachable") {
      const std::string& reason = silent_.try_emplace(reply.node, failure.cause).first->second;
      return {.code = failure.code, .cause = fmt::format("node {} did not answer: {}", reply.node, reason)};
    }
    failure.cause = fmt::format("on node {}: {}", reply.node, failure.cause);
    return failure;
  }

  // Or a failover would bring it back on another node, with the access that this step was to take away.
  void note_if_outdated(size_t index, StateChange& results) {
    const Step& step = (*steps_)[index];
    if (step.supersedes && !tracks_[index].fanout.confirmed().empty()) superseded_.insert(step.change->retired->id);
    const Record* record = step.record();
    if (!plan_->placement || tracks_[index].has_started || record == nullptr || record->status != Status::kDone) return;
    const bool alters = step.action == Action::kDelete || !step.change->attributes.empty();
    const auto is_lost = [&](const std::string& node) {
      return silent_.contains(node) || plan_->state->is_removed(node);
    };
    if (!alters || superseded_.contains(record->id) || !std::ranges::all_of(record->holders(), is_lost)) return;
    Record& outdated = results.saved.emplace_back(*record);
    outdated.status = Status::kPending;
    ++outdated.generation;
  }

  // What has ended during one transaction shares the next.
  void conclude() {
    const std::vector<size_t> ended = std::exchange(ended_, {});
    StateChange results;
    for (const size_t index : ended) {
      if (!tracks_[index].is_held) attempts_.record_end((*steps_)[index], tracks_[index].fanout, results);
      note_if_outdated(index, results);
    }
    write(results);
    for (const size_t index : ended) {
      Track& track = tracks_[index];
      track.has_ended = true;
      if (track.has_started && !track.is_done() && !track.fanout.failure() && !setup_->stop.stop_requested()) {
        const std::string node = *track.fanout.missed().begin();
        track.fanout.fail(node, {"held_back", fmt::format("on node {}, a step before it is not done", node)}, false);
      }
      const auto& failure = track.fanout.failure();
      if (track.is_done() || failure) setup_->listener->finished((*steps_)[index], failure ? &*failure : nullptr);
      release_dependants(index);
    }
  }

  void release_dependants(size_t index) {
    const Step& step = (*steps_)[index];
    const std::set<std::string>& missed = tracks_[index].fanout.missed();
    if (!tracks_[index].is_done()) {
      for (const size_t follower : step.followers) tracks_[follower].is_held = true;
    }
    for (const size_t dependant : step.dependants) {
      tracks_[dependant].held_on.insert(missed.begin(), missed.end());
      if (--tracks_[dependant].needs == 0) ready_.push_back(dependant);
    }
  }

  // Records what has come, and what some nodes have confirmed of a step that others have not.
  void hang_up() {
    calls_.abandon();
    for (Reply& reply : calls_.take(0ms)) {
      // We broke those calls ourselves, so they are no failures.
      if (reply.type != Reply::Type::kUnknown) settle(reply);
    }
    for (size_t index = 0; index < tracks_.size(); ++index) {
      Fanout& fanout = tracks_[index].fanout;
      if (fanout.has_ended() || fanout.confirmed().empty()) continue;
      fanout.give_up();
      ended_.push_back(index);
    }
    conclude();
  }

  ApplyResult result() const {
    ApplyResult result{.silent = silent_};
    for (size_t index = 0; index < steps_->size(); ++index) {
      const Step* step = &(*steps_)[index];
      const Track& track = tracks_[index];
      if (const auto& failure = track.fanout.failure(); failure && track.has_ended) {
        result.failed.push_back({step, *failure});
      } else {
        (track.is_done() ? result.done : result.unfinished).push_back(step);
      }
      if (!track.fanout.missed().empty()) result.missed.emplace(step, track.fanout.missed());
    }
    return result;
  }

  const Plan* plan_;
  const std::vector<Step>* steps_;
  const ApplySetup* setup_;
  Attempts attempts_;
  wire::Redactor redactor_;
  Calls calls_;
  size_t most_calls_;
  std::vector<Track> tracks_;                         // for each step
  std::vector<size_t> ready_;                         // to begin
  std::map<std::string, std::deque<size_t>> queues_;  // by node: steps to send
  size_t queued_ = 0;
  size_t in_flight_ = 0;
  std::vector<size_t> ended_;  // to record
  std::map<std::string, std::string> silent_;
  std::set<std::pair<size_t, std::string>> sent_again_;
  std::set<std::string> superseded_;  // ids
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
