#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "planner/report/style.hpp"
#include "planner/run/steps.hpp"

namespace space::cli {

// Shows an apply on stderr: a line for each event in a pipeline, and on a terminal the finished steps above a block of
// running ones that is drawn again in place.
class Progress final : public planner::StepWatcher {
 public:
  explicit Progress(std::vector<planner::StepLabel> steps);
  // Writes what is left, and takes the block away.
  ~Progress() override;

  void started(size_t step) override;
  void progressed(size_t step, const std::string& line) override;
  void finished(size_t step, const wire::Failure* failure) override;
  void caught_up() override;

 private:
  using Clock = std::chrono::steady_clock;
  struct Running {
    Clock::time_point since;
    std::string last_line;
  };

  void add_line(size_t step, std::string_view text);
  std::string tally() const;
  std::string erase_block();
  std::string draw_block();

  bool live_;
  planner::Style style_;
  std::vector<planner::StepLabel> steps_;
  size_t done_ = 0;
  size_t failed_ = 0;
  std::map<size_t, Running> running_;
  std::string unwritten_;
  size_t block_lines_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_written_;
};

}  // namespace space::cli
