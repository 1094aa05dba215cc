#pragma once

#include <string>
#include <vector>

#include "cli/stack/installation.hpp"
#include "planner/run/delivery.hpp"
#include "planner/state/database.hpp"

namespace space::cli {

// To this home's node. Until the node has a change, a mark in the home says so.
class Delivery final : public planner::Delivery {
 public:
  Delivery(const Installation& installation, planner::Database& database);

 private:
  planner::KeySource keys() const override;
  bool has_had_agent() const override;
  wire::Endpoint start_node() override;
  void mark_undelivered(bool is_undelivered) override;
};

// Throws "not_delivered" if there are any such fleets.
void require_all_reached(const std::vector<std::string>& fleets_out_of_reach);

// Sends what an earlier command could not, if the agent runs now. It only warns, and costs one look at the home.
void mend_delivery(const Installation& installation, planner::Database& database);

// Tells at most 20 lines, and how many more there are.
void tell_some(const std::vector<std::string>& lines);

}  // namespace space::cli
