#include "planner/run/delivery.hpp"

#include <fmt/core.h>

#include <utility>

#include "planner/installation/in_force.hpp"

namespace space::planner {

Delivery::Delivery(std::string node_name, std::optional<wire::Endpoint> node, Session& session, Audience& audience)
    : node_name_(std::move(node_name)), node_(std::move(node)), session_(&session), audience_(&audience) {}

void Delivery::change(const std::function<void(Store&)>& work) {
  Store::change(*session_, keys(), [&](Store& store) {
    work(store);
    // Before the commit, since this process may be killed right after it.
    if (store.is_changed()) mark_undelivered(true);
  });
}

void Delivery::send(std::string_view what, const std::function<void(wire::AgentClient&)>& call) {
  if (!has_had_agent()) return;
  try {
    if (!node_) node_ = start_node();
    wire::AgentClient node(*node_);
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
      mark_undelivered(false);
      throw Error(error.code(), cause,
                  "neither side has lost anything. Go back to the right database; or set each value here, and then "
                  "`space credential sync --overwrite-node` drops the node's own");
    }
    mark_undelivered(true);
    throw Error("not_delivered", cause,
                "the database has it, and the next command that reaches the node sends it; see `space local status`");
  }
}

void Delivery::send_operator() {
  send("the operator's file", [&](wire::AgentClient& node) { deliver_operator(*session_, keys(), node); });
}

void Delivery::send_values(bool overwrite) {
  send("the credentials' values", [&](wire::AgentClient& node) {
    announce_keys(*session_, *node_);
    std::vector<std::string> warnings;
    for (const Slot& slot : deliver_values(*session_, keys(), node, overwrite)) {
      warnings.push_back(
          fmt::format("warning: a stored value of {}{} was altered in the database, and counts as "
                      "revoked. `space credential set` replaces it.",
                      slot.name, slot.fleet.empty() ? "" : " in fleet " + slot.fleet));
    }
    mark_undelivered(false);
    audience_->tell_some(warnings);
  });
}

void Delivery::send_all(bool overwrite) {
  send_operator();
  send_values(overwrite);
}

std::vector<std::string> Delivery::fleets_out_of_reach() {
  const std::string id = node_ ? wire::AgentClient(*node_).info().id : "";
  std::vector<std::string> fleets;
  session_->read([&](const Query& query) { fleets = fleets_elsewhere(query, node_name_, id); });
  return fleets;
}

}  // namespace space::planner
