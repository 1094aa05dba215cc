#include "planner/manifest/trail.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/manifest/limits.hpp"

namespace space::planner {
namespace {

Trail::const_iterator find_on(const Trail& trail, const providers::Address& address) {
  return std::ranges::find_if(trail, [&](const providers::Address* each) { return *each == address; });
}

}  // namespace

TrailStep::TrailStep(Trail& trail, const providers::Address& address) : trail_(&trail) {
  if (find_on(trail, address) != trail.end()) throw cycle_error(trail, address);
  if (trail.size() == kLongestChain) {
    throw Error("too_large", fmt::format("{} needs a chain of others that is longer than the limit of {}",
                                         trail.front()->text(), kLongestChain));
  }
  trail.push_back(&address);
}

Error cycle_error(const Trail& trail, const providers::Address& again) {
  std::string way;
  for (auto each = find_on(trail, again); each != trail.end(); ++each) way += (*each)->text() + " -> ";
  return {"cycle", "these depend on each other in a cycle: " + way + again.text(), "remove one of these references"};
}

}  // namespace space::planner
