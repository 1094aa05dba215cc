#include "cli/installation/delivery.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/installation/key.hpp"
#include "cli/stack/home.hpp"
#include "cli/terminal.hpp"
#include "planner/installation/in_force.hpp"
#include "planner/report/style.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr size_t kMostLinesTold = 20;

bool has_had_agent(const Home& home) { return fs::exists(home.agent_data()); }

void mark_undelivered(const Home& home) {
  if (has_had_agent(home)) write_file(home.undelivered_mark(), "");
}

}  // namespace

Delivery::Delivery(const Installation& installation, planner::Database& database)
    : node_name_(installation.node_name), node_(installation.node), session_(&database.session()) {}

void Delivery::change(const std::function<void(planner::Store&)>& work) {
  planner::Store::change(*session_, installation_key(), [&](planner::Store& store) {
    work(store);
    // Before the commit, since this process may be killed right after it.
    if (store.is_changed()) mark_undelivered(Home::find());
  });
}

void Delivery::send(std::string_view what, const std::function<void(wire::AgentClient&)>& call) {
  const Home home = Home::find();
  if (!has_had_agent(home)) return;
  try {
    if (!node_) node_ = open_installation(Need::kChange).node;
    wire::AgentClient node(node_.value());
    call(node);
  } catch (const Error& error) {
    const std::string cause =
        fmt::format("NOT IN FORCE: node {} did not take {}, and its sandboxes go on as before: {}", node_name_, what,
                    error.cause());
    if (error.code() == "no_key" || error.code() == "wrong_key" || error.code() == "bad_key") {
      throw Error(error.code(), cause, error.remedy());
    }
    if (error.code() == "other_values" || error.code() == "later_values") {
      // Only a person can settle this, so later commands do not try.
      fs::remove(home.undelivered_mark());
      throw Error(error.code(), cause,
                  "neither side has lost anything. Go back to the right database; or set each value here, and then "
                  "`space credential sync --overwrite-node` drops the node's own");
    }
    mark_undelivered(home);
    throw Error("not_delivered", cause,
                "the database has it, and the next command that reaches the node sends it; see `space local status`");
  }
}

void Delivery::send_operator() {
  send("the operator's file",
       [&](wire::AgentClient& node) { planner::deliver_operator(*session_, installation_key(), node); });
}

void Delivery::send_values(bool overwrite) {
  send("the credentials' values", [&](wire::AgentClient& node) {
    std::vector<std::string> warnings;
    for (const planner::Slot& slot : planner::deliver_values(*session_, installation_key(), node, overwrite)) {
      warnings.push_back(
          fmt::format("warning: a stored value of {}{} was altered in the database, and counts as "
                      "revoked. `space credential set` replaces it.",
                      slot.name, slot.fleet.empty() ? "" : " in fleet " + slot.fleet));
    }
    fs::remove(Home::find().undelivered_mark());
    tell_some(warnings);
  });
}

void Delivery::send_all(bool overwrite) {
  send_operator();
  send_values(overwrite);
}

std::vector<std::string> Delivery::fleets_out_of_reach() {
  const std::string id = node_ ? wire::AgentClient(*node_).info().id : "";
  std::vector<std::string> fleets;
  session_->read([&](const planner::Query& query) { fleets = planner::fleets_elsewhere(query, node_name_, id); });
  return fleets;
}

void require_all_reached(const std::vector<std::string>& fleets_out_of_reach) {
  if (fleets_out_of_reach.empty()) return;
  throw Error(
      "not_delivered",
      fmt::format("NOT IN FORCE for the fleets of another machine or SPACE_HOME: {}", join(fleets_out_of_reach, ", ")),
      "the database has it: run `space credential sync`, or an apply, where those fleets are applied");
}

void mend_delivery(const Installation& installation, planner::Database& database) {
  if (!installation.node || !fs::exists(Home::find().undelivered_mark())) return;
  try {
    Delivery(installation, database).send_all();
  } catch (const Error& error) {
    tell("warning: " + error.cause());
  }
}

void tell_some(const std::vector<std::string>& lines) {
  for (size_t index = 0; index < std::min(lines.size(), kMostLinesTold); ++index) tell(planner::one_line(lines[index]));
  if (lines.size() > kMostLinesTold) {
    tell(fmt::format("And {} more such lines.", lines.size() - kMostLinesTold));
  }
}

}  // namespace space::cli
