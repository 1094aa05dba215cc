#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "planner/diff/observed.hpp"

// How the copies of a resource differ from its record.
namespace space::planner {

// A copy that nothing on its node uses any more may be in any state. It points into the state.
class CopiesInUse {
 public:
  CopiesInUse(const FleetState& state, const providers::Registry& kinds);

  // The holders that are not removed, and on which it has a user. With no user at all, one that is current.
  std::vector<std::string> of(const Record& record) const;

 private:
  const FleetState* state_;
  std::map<std::string_view, std::set<std::string_view>> users_nodes_;  // by the id of a record with copies
};

// What is wrong with one holder's copy, as far as state and that node's report say. Sending the goal mends a missing
// one.
std::vector<wire::Fault> faults_of_copy(const Record& record, const std::string& node, const Observed& observed);

}  // namespace space::planner
