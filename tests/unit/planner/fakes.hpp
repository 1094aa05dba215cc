#pragma once

#include <condition_variable>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/wire/client.hpp"
#include "planner/state/record.hpp"
#include "support/base/guarded.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// A node in memory that notes each breach of what a real one relies on.
class FakeNode final : public wire::Node {
 public:
  struct World {
    std::map<std::string, wire::Goal> resources;  // by id
    std::set<std::string> tombstones;
    std::map<std::string, wire::Fault> faults;  // by id; a goal mends it
    std::vector<wire::KeptDisk> kept_disks;
    std::string id = "first-machine";
    std::string failure = "it broke\nbadly";  // of the goals that fail
    Lines breaches;
    Lines uploads;
    std::vector<wire::Goal> reached;  // in order
    std::vector<size_t> batches;      // their sizes
    size_t in_flight = 0;
    size_t most_in_flight = 0;

    std::set<std::string> failing;  // addresses whose goals fail
    std::set<std::string> held;     // addresses whose goals wait, or "uploads"
    int replies_left = -1;          // after so many, goals are still reached but their replies are lost
    bool silent = false;
  };

  wire::NodeReport report(const std::string& fleet) override;
  void reach(const std::string& fleet, const wire::GoalBatch& batch,
             const std::function<void(const wire::GoalEvent&)>& on_event, std::stop_token stop) override;
  void upload(const std::string& digest, const std::filesystem::path& file, std::stop_token stop) override;

  Guarded<World>::Locked world() { return world_.lock(); }
  void release(const std::string& held);
  // The goals that it holds, sorted, with addresses in place of ids.
  Lines contents();

 private:
  Guarded<World> world_;
  std::condition_variable_any released_;
};

class FakeState final : public planner::StateWriter {
 public:
  void write(const planner::StateChange& change) override;
  planner::FleetState read() const;

  std::map<std::string, planner::Record> rows;
  planner::FleetState fleet_row{.fleet = "test"};  // all but the records
  size_t transactions = 0;
  // The apply dies at its nth moment from now. Each transaction has two: before its commit, and after.
  int moments_left = -1;
};

}  // namespace space::test
