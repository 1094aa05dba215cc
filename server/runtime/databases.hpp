#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "planner/state/session.hpp"

namespace space::server {

// A bounded set of connections, lent for one call each, so hold none across a call on a node. It connects again after
// the database has been away. Any thread may call it. Calls throw as a Session's do, and "busy" after a wait for one.
class Databases {
 public:
  explicit Databases(std::string url);
  ~Databases();

  std::vector<planner::Row> run(const std::string& sql, const std::vector<std::string>& parameters);
  void read(const std::function<void(const planner::Query&)>& work);
  void write(const std::function<void(const planner::Query&)>& work);
  void with_session(const std::function<void(planner::Session&)>& work);
  // For long work, such as an apply, which makes a connection of its own.
  const std::string& url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::server
