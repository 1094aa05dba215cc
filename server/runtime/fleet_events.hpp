#pragma once

#include <condition_variable>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/run/steps.hpp"
#include "support/base/guarded.hpp"

namespace space::server {

// What a run says, as lines of JSON. The run's thread adds to it and never waits; another thread takes from it.
class FleetEvents final : public planner::Audience {
 public:
  void show_plan(std::string_view text) override { add("plan", {{"text", text}}); }
  void print(std::string_view text) override { add("result", {{"text", text}}); }
  void tell(std::string_view line) override { add("note", {{"text", line}}); }
  void tell_error(const Error& error) override;
  // It must not outlive this.
  std::unique_ptr<planner::StepWatcher> watch(const std::vector<planner::StepLabel>& steps);

  void add(std::string_view type, Json::Members fields);
  // Whether so much is untaken that mere progress should be left out.
  bool is_behind() const;
  // Nothing more will be added.
  void close();

  // The lines so far, or a heartbeat if there are none by the deadline. Nothing after the last.
  std::optional<std::string> take(const Deadline& deadline);

 private:
  struct Queue {
    std::string lines;
    bool is_closed = false;
  };

  Guarded<Queue> queue_;
  std::condition_variable changed_;
};

}  // namespace space::server
