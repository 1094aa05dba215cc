#include "cli/fleet/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/terminal.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

using planner::Action;
using planner::Colour;
using planner::one_line;
using planner::StepLabel;

constexpr Duration kRedrawInterval = 100ms;
// Some pipelines end a job that stays silent.
constexpr Duration kLongestSilence = 30s;
constexpr size_t kMostRowsShown = 8;

// Rows are cut at the edge, since a wrapped one would spoil the count of lines to erase.
constexpr std::string_view kWrapOff = "\x1b[?7l";
constexpr std::string_view kWrapOn = "\x1b[?7h";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return is_terminal(STDERR_FILENO) && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t rows_to_show() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return kMostRowsShown;
  return std::min<size_t>(kMostRowsShown, size.ws_row / 2);
}

std::string_view stem_of(const StepLabel& step) {
  if (step.action == Action::kDelete) return "delet";
  return step.action == Action::kUpdate ? "updat" : "creat";
}

std::string time_since(std::chrono::steady_clock::time_point start) {
  return format_duration(std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start));
}

}  // namespace

Progress::Progress(std::vector<StepLabel> steps)
    : live_(can_redraw()), style_{wants_colour(STDERR_FILENO)}, steps_(std::move(steps)) {}

Progress::~Progress() { tell(erase_block() + unwritten_); }

void Progress::started(size_t step) {
  running_[step].since = Clock::now();
  if (!live_) add_line(step, fmt::format("{}ing", stem_of(steps_.at(step))));
}

void Progress::progressed(size_t step, const std::string& line) {
  running_[step].last_line = one_line(line);
  if (!live_ || line.starts_with("warning: ")) add_line(step, one_line(line));
}

void Progress::finished(size_t step, const wire::Failure* failure) {
  const auto running = running_.extract(step);
  const std::string took = time_since(running ? running.mapped().since : Clock::now());
  ++(failure != nullptr ? failed_ : done_);
  add_line(step, failure != nullptr
                     ? style_.paint(Colour::kRed, "failed") + " after " + took
                     : style_.paint(Colour::kGreen, fmt::format("{}ed", stem_of(steps_.at(step)))) + " in " + took);
}

void Progress::caught_up() {
  const auto silence = Clock::now() - last_written_;
  std::string text;
  if (live_) {
    if (silence < kRedrawInterval) return;
    text = erase_block() + unwritten_;
    text += draw_block();
  } else if (!unwritten_.empty()) {
    text = unwritten_.substr(0, unwritten_.size() - 1);
  } else if (silence >= kLongestSilence && Clock::now() - began_ >= kLongestSilence) {
    text = "still working: " + tally();
  } else {
    return;
  }
  tell(text);
  unwritten_.clear();
  last_written_ = Clock::now();
}

void Progress::add_line(size_t step, std::string_view text) {
  unwritten_ += fmt::format("{}: {}\n", one_line(steps_.at(step).subject), text);
}

std::string Progress::tally() const {
  return fmt::format("{} of {} steps done, {} running{} ({})", done_, steps_.size(), running_.size(),
                     failed_ > 0 ? fmt::format(", {} failed", failed_) : "", time_since(began_));
}

std::string Progress::erase_block() {
  return block_lines_ == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", std::exchange(block_lines_, 0));
}

std::string Progress::draw_block() {
  std::string block(kWrapOff);
  const size_t rows = rows_to_show();
  for (const auto& [step, running] : running_) {
    if (block_lines_ == rows) break;
    block += fmt::format("  {}: {}ing ({})  {}\n", one_line(steps_.at(step).subject), stem_of(steps_.at(step)),
                         time_since(running.since), style_.paint(Colour::kFaint, running.last_line));
    ++block_lines_;
  }
  ++block_lines_;
  return fmt::format("{}{}{}", block, style_.paint(Colour::kBold, tally()), kWrapOn);
}

}  // namespace space::cli
