#include "agent/template/steps.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr auto kStepLimit = 6h;
constexpr auto kProgressInterval = 10s;
constexpr size_t kKeptOutput = 16 << 10;
constexpr size_t kShownLines = 30;

// The end of a step's output. Now and then it reports the latest line, to show that a long step is alive.
class OutputTail {
 public:
  explicit OutputTail(const BuildJob& job) : job_(&job) {}

  void add(std::string_view bytes) {
    text_ += bytes;
    if (text_.size() > kKeptOutput) text_.erase(0, text_.size() - kKeptOutput);
    if (!next_report_.expired()) return;
    next_report_ = Deadline(kProgressInterval);
    const std::string_view text = trim(text_);
    const std::string_view line = text.substr(text.find_last_of("\r\n") + 1);
    if (!line.empty()) job_->progress(printable(line.substr(0, 120)));
  }

  std::string shown() const {
    if (trim(text_).empty()) return ", and no output";
    std::string lines = ". Its output ends:";
    const std::string text = printable(last_lines(text_, kShownLines));
    for (const std::string_view line : split(text, '\n')) lines.append("\n  ").append(line);
    return lines;
  }

 private:
  const BuildJob* job_;
  std::string text_;
  Deadline next_report_{kProgressInterval};
};

}  // namespace

void run_step(const BuildJob& job, Guest& guest, const BuildStep& step) {
  job.progress(step.title);
  OutputTail output(job);
  int exit_code = 0;
  try {
    const auto on_output = [&](std::string_view bytes) { output.add(bytes); };
    exit_code = guest.run(step.argv, step.defaults, on_output, Deadline(kStepLimit, job.stop));
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} did not finish: {}{}", step.title, error.cause(), output.shown()),
                error.remedy());
  }
  if (exit_code == 0) return;
  const std::string shown = output.shown();
  std::string remedy;
  if (exit_code == 128 + 9) remedy = "it was killed, perhaps for lack of memory: raise the template's `memory`";
  if (shown.find("No space left on device") != std::string::npos) remedy = "raise the template's `disk`";
  throw Error("step_failed", fmt::format("{} failed with exit code {}{}", step.title, exit_code, shown), remedy);
}

void write_guest_file(const BuildJob& job, Guest& guest, const wire::GuestFile& file, const Blobs& blobs) {
  const Fd blob = file.blob.empty() ? Fd() : Fd::open(blobs.require(file.blob), O_RDONLY);
  std::string_view content = file.content;
  const auto read = [&](std::span<char> buffer) {
    if (blob) return read_some(blob.get(), buffer);
    const size_t count = content.copy(buffer.data(), buffer.size());
    content.remove_prefix(count);
    return count;
  };
  try {
    guest.write_file(file.path, file.mode, read, Deadline(kStepLimit, job.stop));
  } catch (Error& error) {
    error.add_context("writing " + printable(file.path));
    throw;
  }
}

}  // namespace space::agent
