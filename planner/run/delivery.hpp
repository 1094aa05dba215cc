#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/wire/client.hpp"
#include "planner/installation/store.hpp"
#include "planner/run/audience.hpp"

namespace space::planner {

// Takes changes of the store to a node.
class Delivery {
 public:
  Delivery(std::string node_name, std::optional<wire::Endpoint> node, Session& session, Audience& audience);
  virtual ~Delivery() = default;

  // One transaction. Call the two below after it.
  void change(const std::function<void(Store&)>& work);

  // These throw an error that says what is stored, and not in force. Where no agent has ever run they do nothing.
  void send_operator();
  void send_values(bool overwrite = false);
  void send_all(bool overwrite = false);

  // The fleets that run on another home's node, which this cannot reach.
  std::vector<std::string> fleets_out_of_reach();

 private:
  virtual KeySource keys() const = 0;
  virtual bool has_had_agent() const = 0;
  // For a node whose agent did not run at the start.
  virtual wire::Endpoint start_node() = 0;
  // Whether the database may have what the node lacks.
  virtual void mark_undelivered(bool is_undelivered) = 0;

  void send(std::string_view what, const std::function<void(wire::AgentClient&)>& call);

  std::string node_name_;
  std::optional<wire::Endpoint> node_;
  Session* session_;
  Audience* audience_;
};

}  // namespace space::planner
