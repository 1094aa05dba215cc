#include "agent/node/node.hpp"

#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

// Does as its spec says: "fail", "hang" (while the gate is shut), or anything else at once.
class Puppet final : public agent::Resource {
 public:
  Puppet(Guarded<Lines>& calls, const std::atomic<bool>& gate_open) : calls_(&calls), gate_open_(&gate_open) {}

  void adopt(const agent::Record& record) override { note("adopt " + record.facts.dump()); }
  void reach(const agent::Attempt& attempt) override {
    const std::string& order = attempt.record.goal.spec.as_string();
    attempt.remember(order);
    note("reach " + order + (attempt.secrets.is_null() ? "" : " with " + attempt.secrets["password"].as_string()));
    if (order == "fail") throw Error("broken", "it broke");
    for (const Deadline deadline(5min, attempt.stop); order == "hang" && !*gate_open_; deadline.pause(1ms)) {
      deadline.check("hanging");
    }
  }
  void remove(const agent::Record& /*record*/) override { note("remove"); }

 private:
  void note(std::string call) { calls_->lock()->push_back(std::move(call)); }

  Guarded<Lines>* calls_;
  const std::atomic<bool>* gate_open_;
};

class TestNode {
 public:
  using Outcome = std::shared_ptr<Guarded<std::string>>;

  TestNode() { restart(); }

  void restart() {
    node_.reset();
    const auto make = [this](const std::string&, const std::string&) {
      return std::make_shared<Puppet>(calls_, gate_open_);
    };
    node_.emplace(records(),
                  std::vector<agent::Kind>{
                      {.name = "puppet", .check = [](const Json& spec) { spec.as_string(); }, .make = make}});
  }

  Outcome send(wire::Goal goal, const std::string& fleet = "f") {
    goal.kind = "puppet";
    if (goal.id.empty()) goal.id = "puppet-1";
    auto outcome = std::make_shared<Guarded<std::string>>();
    node_->submit(fleet, {goal}, [outcome](const wire::GoalEvent& event) {
      if (event.done) *outcome->lock() = event.failure ? event.failure->code : "done";
    });
    return outcome;
  }
  static std::string await(const Outcome& outcome) {
    wait_until("the goal has ended", [&] { return !outcome->copy().empty(); });
    return outcome->copy();
  }
  std::string reach(const wire::Goal& goal, const std::string& fleet = "f") { return await(send(goal, fleet)); }
  void await_calls(size_t count) {
    wait_until("the resource has been called", [&] { return calls().size() >= count; });
  }

  void open_gate() { gate_open_ = true; }
  Lines calls() const { return calls_.copy(); }
  std::vector<wire::ResourceReport> report() const { return node_->report("f"); }
  fs::path records() const { return folder_.path() / "records"; }

 private:
  TemporaryFolder folder_;
  Guarded<Lines> calls_;
  std::atomic<bool> gate_open_ = false;
  std::optional<agent::Node> node_;
};

TEST_CASE("a stale caller is fenced out, also after a delete and a restart") {
  TestNode node;
  CHECK(node.reach({.generation = 2, .spec = "a"}) == "done");
  CHECK(node.reach({.generation = 1, .spec = "b"}) == "stale_goal");
  CHECK(node.reach({.generation = 3, .absent = true}) == "done");
  node.restart();
  CHECK(node.reach({.generation = 2, .spec = "a"}) == "stale_goal");
  CHECK(node.reach({.generation = 4, .spec = "a"}) == "deleted");
  CHECK(node.report().empty());
  CHECK(node.calls() == Lines{"reach a", "remove"});
}

TEST_CASE("a malformed goal, or one for another fleet's id, changes nothing") {
  TestNode node;
  CHECK(node.reach({.id = "../../etc/passwd", .spec = "a"}) == "bad_request");
  CHECK(node.reach({.spec = 7}) == "bad_json");
  CHECK(node.report().empty());
  CHECK(node.reach({.spec = "a"}) == "done");
  CHECK(node.reach({.generation = 9, .absent = true}, "other") == "conflict");
  CHECK(node.calls() == Lines{"reach a"});
}

TEST_CASE("a delete cuts short the work under way, which holds up no other resource") {
  TestNode node;
  const auto hanging = node.send({.spec = "hang"});
  node.await_calls(1);
  CHECK(node.report().at(0).busy);
  CHECK(node.reach({.id = "puppet-2", .spec = "a"}) == "done");
  CHECK(node.reach({.generation = 1, .absent = true}) == "done");
  CHECK(TestNode::await(hanging) == "cancelled");
}

TEST_CASE("the same goal again waits for the work under way") {
  TestNode node;
  const auto first = node.send({.generation = 1, .spec = "hang"});
  node.await_calls(1);
  const auto second = node.send({.generation = 2, .spec = "hang"});
  node.open_gate();
  CHECK(TestNode::await(first) == "done");
  CHECK(TestNode::await(second) == "done");
}

TEST_CASE("the next agent goes on with an unfinished goal, without its secrets") {
  TestNode node;
  node.send({.spec = "hang", .secrets = Json::object({{"password", "hunter2"}})});
  node.await_calls(1);
  node.restart();
  node.open_gate();
  wait_until("it is done", [&] { return !node.report().at(0).busy; });
  CHECK(node.calls() == Lines{"reach hang with hunter2", "adopt \"hang\"", "reach hang"});
  CHECK(node.report().at(0).faults.empty());
  CHECK_THAT(read_file(node.records()), !contains("hunter2"));
}

TEST_CASE("calls that are stuck wait together, not in turn") {
  std::atomic<size_t> waiting = 0;
  std::atomic<size_t> met = 0;
  agent::for_each_index(20, [&](size_t) {
    ++waiting;
    for (const Deadline deadline(1min); waiting < 20 && deadline.pause(1ms);) {
    }
    met += static_cast<size_t>(waiting == 20);
  });
  CHECK(met == 20);
}

TEST_CASE("a failed goal stays a fault until one succeeds") {
  TestNode node;
  CHECK(node.reach({.spec = "fail"}) == "broken");
  node.restart();
  CHECK(node.report().at(0).faults.at(0).detail == "it broke");
  CHECK(node.reach({.generation = 1, .spec = "a"}) == "done");
  CHECK(node.report().at(0).faults.empty());
}

}  // namespace
}  // namespace space::test
