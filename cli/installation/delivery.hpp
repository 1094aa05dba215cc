#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/stack/installation.hpp"
#include "planner/installation/store.hpp"
#include "planner/state/database.hpp"

namespace space::cli {

// Takes changes of the store to this home's node. Until the node has one, a mark in the home says so.
class Delivery {
 public:
  Delivery(const Installation& installation, planner::Database& database);

  // One transaction. Call the two below after it.
  void change(const std::function<void(planner::Store&)>& work);

  // These throw an error that says what is stored, and not in force. Where no agent has ever run they do nothing.
  void send_operator();
  void send_values(bool overwrite = false);
  void send_all(bool overwrite = false);

  // The fleets that run on another home's node, which this cannot reach.
  std::vector<std::string> fleets_out_of_reach();

 private:
  void send(std::string_view what, const std::function<void(wire::AgentClient&)>& call);

  std::string node_name_;
  std::optional<wire::Endpoint> node_;
  planner::Session* session_;
};

// Throws "not_delivered" if there are any such fleets.
void require_all_reached(const std::vector<std::string>& fleets_out_of_reach);

// Sends what an earlier command could not, if the agent runs now. It only warns, and costs one look at the home.
void mend_delivery(const Installation& installation, planner::Database& database);

// Tells at most 20 lines, and how many more there are.
void tell_some(const std::vector<std::string>& lines);

}  // namespace space::cli
