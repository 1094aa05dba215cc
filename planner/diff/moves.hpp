#pragma once

#include <map>
#include <optional>
#include <vector>

#include "planner/diff/plan.hpp"

namespace space::planner {

// Follows a manifest's `moved` entries, and the moves that adding or removing `count` implies.
class Destinations {
 public:
  struct Destination {
    providers::Address address;
    bool is_written = false;  // an entry leads there, and not `count` alone
  };

  explicit Destinations(const Manifest& manifest);
  // The last address on the way from this one that the manifest declares. It may be the same.
  std::optional<Destination> of(const providers::Address& address) const;

 private:
  std::optional<providers::Address> next_after(const providers::Address& address,
                                               std::vector<const Move*>& followed) const;
  std::optional<providers::Address> declared_form(providers::Address address) const;

  const Manifest* manifest_;
  std::multimap<providers::Address, const Move*> by_origin_;
};

// Fills in the plan's moves, and points its state at a copy in which they are made. Throws "bad_move".
void make_moves(Plan& plan, const providers::Registry& kinds);

// Pairs what a plan deletes with what it creates alike.
std::vector<Move> suggest_moves(const Plan& plan, const providers::Registry& kinds);

}  // namespace space::planner
