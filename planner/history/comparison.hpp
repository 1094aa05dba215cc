#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/history/revisions.hpp"
#include "providers/sdk/address.hpp"

namespace space::planner {

// How one resource or output differs between two revisions.
struct Difference {
  std::string name;    // its address at the second revision, or the output's name
  std::string action;  // "create", "update", "replace", "delete", or "move" if only its address differs
  Json before;         // these two are masked, and null where it is absent
  Json after;
  std::optional<std::string> moved_from;
  bool sensitive = false;  // a masked value changed on the way
  SPACE_FIELDS(name, action, before, after, moved_from, sensitive)
};

// Adds up JSON plans, oldest first. What a later one undoes is left out.
class NetChanges {
 public:
  void add(const Json& report);

  // From before the first plan to after the last, or the other way.
  std::vector<Difference> resources(bool backwards) const;
  std::vector<Difference> outputs(bool backwards) const;

 private:
  struct Trail {
    bool is_known = false;  // or it has only moved
    Json before;
    Json after;
    std::string first_name;
    bool replaced = false;
    bool sensitive = false;

    void follow(const Json& change);
    std::optional<Difference> difference(const std::string& name, bool backwards) const;
  };

  void move(const Json& moves);

  std::map<providers::Address, Trail> resources_;
  std::vector<std::pair<providers::Address, Trail>> displaced_;  // deleted, before another moved to its address
  std::map<std::string, Trail> outputs_;
};

struct Comparison {
  int64_t from = 0;
  int64_t to = 0;
  std::vector<Revision> between;  // after the earlier, up to and with the later
  std::vector<Difference> resources;
  std::vector<Difference> outputs;
  std::vector<int64_t> inexact;  // those between that did not complete, or changed state with no plan
};

// Either may be 0, for the fleet before its first apply.
Comparison compare_revisions(Database& database, const std::string& fleet, const std::vector<Revision>& revisions,
                             int64_t from, int64_t to);

}  // namespace space::planner
