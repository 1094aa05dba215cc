#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/wire/client.hpp"
#include "planner/state/record.hpp"

namespace space::planner {

// By name. A node whose agent does not run is null.
using Nodes = std::map<std::string, wire::Node*>;

// What is known of one recorded resource: it is present, absent, or neither.
struct Sighting {
  const wire::ResourceReport* present = nullptr;
  bool absent = false;
};

// On a node, and in no row.
struct Stray {
  std::string id;
  std::string address;
  std::string node;
  SPACE_FIELDS(id, address, node)
};

// What the nodes said of one fleet. Of a node that is in neither map nothing was asked.
struct Observed {
  std::map<std::string, wire::NodeReport> reports;     // each sorted by id
  std::map<std::string, std::string> silent;           // with the reason
  std::vector<std::string> strangers;                  // silent because another machine has answered under that name
  std::vector<std::string> unasked;                    // the installation's nodes, where there was no refresh
  std::set<std::string> removed;                       // nodes that were declared dead, and so hold nothing
  std::map<std::string, wire::ResourceReport> merged;  // by id: what the copies of a resource say together

  // Of a resource with copies: it is present if any of them is, and absent if all are.
  Sighting of(const Record& record) const;
  Sighting on(const std::string& node, const std::string& id) const;
  // Whether each of its holders has been removed. It is then unknown, since servers may yet restore it.
  bool is_homeless(const Record& record) const;
  // Only a new resource will do. One that never existed is not lost: its goal may simply not have arrived.
  bool has_lost(const Record& record) const;
  std::map<std::string, std::string> node_ids() const;
  std::vector<Stray> strays(const FleetState& state) const;
};

// One call for each node, all at once. Read the state first: a row is written before its resource exists.
Observed refresh(const FleetState& state, const Nodes& nodes, const providers::Registry& kinds);
// What is known with no call.
Observed without_refresh(const FleetState& state, const Nodes& nodes);

}  // namespace space::planner
