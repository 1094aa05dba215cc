#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/state/lock.hpp"
#include "planner/state/record.hpp"
#include "planner/state/session.hpp"

namespace space::planner {

// The state of every fleet. Reading takes no lock and writes nothing; a database without our tables reads as empty.
class Database {
 public:
  explicit Database(const std::string& url) : session_(url) {}

  FleetState read(const std::string& fleet);
  // Whether an apply runs now, or has run since `state` was read.
  bool changed_since(const FleetState& state);
  std::vector<std::string> fleets();
  // In any fleet.
  std::optional<Record> find(const std::string& id);
  // For the tables that others own, such as history's.
  Session& session() { return session_; }

 private:
  Session session_;
};

// Holds a fleet's lock while it lives, and is the only way to write. Each write checks the lock.
class LockedFleet final : public StateWriter {
 public:
  // Migrates the database first. Throws as FleetLock does.
  LockedFleet(Database& database, std::string fleet, const LockWait& wait);

  // Comes before any write, and returns the revision's number. A revision that never ends was killed.
  int64_t begin_revision();
  void write(const StateChange& change) override;
  void end_revision(std::string_view outcome);
  // One transaction, which first checks the lock.
  void write_locked(const std::function<void(const Query&)>& work);

 private:
  Session* session_;
  std::string fleet_;
  FleetLock lock_;
  std::string revision_;
};

}  // namespace space::planner
