#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/node/resource.hpp"
#include "agent/wire/snapshots.hpp"
#include "support/base/error.hpp"

namespace space::agent {

// What the layer of snapshots notes about a sandbox.
struct LastingFacts {
  static constexpr const char* kKey = "snapshots";
  static constexpr size_t kListedRecoveries = 20;

  int format = 1;
  std::optional<wire::RestoreRequest> rollback;  // one that has begun, and must be finished or undone
  std::optional<wire::Recovery> recovering;      // what to list once that rollback is finished, if it is a recovery's
  std::string last_change;                       // of the last rollback that was finished
  std::vector<wire::Recovery> recoveries;
  SPACE_FIELDS(format, rollback, recovering, last_change, recoveries)

  void list(const wire::Recovery& recovery) {
    if (recoveries.size() >= kListedRecoveries) recoveries.erase(recoveries.begin());
    recoveries.push_back(recovery);
  }

  static LastingFacts of(const Json& facts) {
    const auto own = from_json<LastingFacts>(facts[kKey]);
    if (own.format <= LastingFacts().format) return own;
    throw Error("newer_format", "a newer space has rolled this sandbox back, or recovered it", "upgrade space");
  }
  static void change(const Attempt& attempt, const std::function<void(LastingFacts&)>& edit) {
    LastingFacts facts = of(attempt.facts());
    edit(facts);
    attempt.note(Json::object({{kKey, to_json(facts)}}));
  }
};

}  // namespace space::agent
