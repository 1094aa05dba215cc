#pragma once

#include <functional>
#include <optional>
#include <string>

#include "planner/state/record.hpp"
#include "planner/state/session.hpp"
#include "support/base/deadline.hpp"

// A fleet's lock is an advisory lock of the session, so it ends with the connection, however that ends.
namespace space::planner {

struct LockWait {
  Duration timeout{};
  std::function<void(const LockHolder&)> on_wait;  // called once, if there is a wait worth a word
};

// This process, with no `since`.
LockHolder this_process();

// Throws "fleet_locked", naming the holder.
void take_lock(Session& session, const std::string& fleet, const LockWait& wait);
void release_lock(Session& session, const std::string& fleet);
// Throws "lock_lost" unless this session holds the lock.
void check_lock(const Query& query, const std::string& fleet);
std::optional<LockHolder> lock_holder(const Query& query, const std::string& fleet);

}  // namespace space::planner
