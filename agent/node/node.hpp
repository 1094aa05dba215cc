#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "agent/node/records.hpp"
#include "agent/node/resource.hpp"
#include "agent/node/workers.hpp"
#include "support/base/deadline.hpp"

namespace space::agent {

// Takes goals, stores them, and drives each resource to its goal. It knows no kind by name. Any thread may call it.
// Dropping it cancels the work under way, and leaves all that was made.
class Node {
 public:
  // Must not block. It may be called after submit() has returned, from any thread.
  using Listener = std::function<void(const wire::GoalEvent&)>;

  // Adopts what the records name, in the order of `kinds`, and goes on with unfinished goals.
  Node(const std::filesystem::path& records, std::vector<Kind> kinds);
  ~Node();

  // Returns once the goals are stored. Each then ends with one event that is `done`, a refused one too.
  void submit(const std::string& fleet, std::vector<wire::Goal> goals, const Listener& listener);
  // The same for one goal that nobody listens to, whose refusal it throws. A new resource starts with these facts.
  void begin(const std::string& fleet, wire::Goal goal, const Json& facts = {});
  // Waits until the last goal for this id has ended, well or not. False if the deadline came first.
  bool await(const std::string& id, const Deadline& deadline);
  // As Attempt::note, but out of turn, so only for keys that no attempt writes. Throws "not_found".
  void note(const std::string& id, const Json& members);
  // Has the resource tended now, without asking whether it wants that. It does not block.
  void tend_soon(const std::string& id);
  // Does work on a resource that no goal asks for, such as a snapshot, on the caller's thread and in the resource's
  // turn. A delete fires the attempt's stop. Throws "not_found", and "timeout" if the turn does not come.
  void perform(const std::string& id, const Deadline& wait, const std::function<void(Resource&, const Attempt&)>& work);
  // Takes off the disk the sensitive values of goals that have changed or gone. Left alone, that takes up to a second.
  void forget_sensitive_values();
  std::vector<wire::ResourceReport> report(const std::string& fleet) const;
  // Of every fleet, without those that are deleted.
  std::vector<std::string> ids() const { return records_.ids_of(std::nullopt); }
  // These two give nothing for an id that is unknown or deleted.
  std::optional<wire::ResourceReport> report_of(const std::string& id) const;
  std::optional<Record> find(const std::string& id) const;
  // As in Records, so the first gives a tombstone too.
  std::shared_ptr<const Record> peek(const std::string& id) const { return records_.peek(id); }
  std::vector<std::shared_ptr<const Record>> peek_all() const { return records_.peek_all(); }
  // For calls that may come at any moment. Null for an id that is unknown or deleted.
  std::shared_ptr<Resource> resource(const std::string& id) const;

 private:
  struct Waiter {
    wire::Goal goal;
    Listener listener;
  };

  // One resource and the work on it.
  struct Slot {
    const Kind* kind = nullptr;
    std::shared_ptr<Resource> resource;
    std::vector<Waiter> waiting;  // for the next attempt
    std::vector<Waiter> served;   // by the attempt under way
    bool wants_tending = false;
    bool working = false;
    bool performing = false;  // the turn is a caller's
    std::stop_source cancel;
  };

  struct Turn {
    std::shared_ptr<Resource> resource;
    std::stop_token stop;
    bool tending = false;
    Json secrets;
  };

  const Kind& kind_named(const std::string& name) const;
  void check(const std::string& fleet, const wire::Goal& goal, const Record& known) const;
  // Stores the goals that it does not refuse.
  std::vector<std::optional<wire::Failure>> accept(const std::string& fleet, const std::vector<wire::Goal>& goals,
                                                   const Json& first_facts);
  void change_facts(const std::string& id, const std::function<void(Json&)>& change);
  void adopt_all();
  void demand(const std::string& fleet, Waiter waiter);
  void schedule(const std::string& id, const Slot& slot);
  void work(const std::string& id);
  std::optional<Turn> begin_turn(const std::string& id);
  std::vector<Waiter> end_turn(const std::string& id, bool deleted);
  std::optional<wire::Failure> pursue(const Turn& turn, const Record& record);
  Attempt attempt_of(const Turn& turn, const Record& record);
  void tell_progress(const std::string& id, std::string_view line);
  void tend_all();

  std::vector<Kind> kinds_;
  Records records_;
  Guarded<std::map<std::string, Slot>> slots_;
  std::condition_variable_any turn_ended_;
  std::atomic<bool> stopping_ = false;
  std::array<Workers, 6> lanes_;
  std::jthread tender_;
  std::jthread purger_;
};

}  // namespace space::agent
