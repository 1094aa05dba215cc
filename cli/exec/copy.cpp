#include "cli/exec/copy.hpp"

#include <fmt/core.h>

#include "cli/exec/daemon_link.hpp"
#include "cli/terminal.hpp"
#include "guest/protocol/tree.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::cli {
namespace {

constexpr size_t kMaxRemarks = 64 << 10;

// The guest's half of a copy. Its stderr holds warnings, and then the cause if it fails.
class CopyTask {
 public:
  CopyTask(const Copy& copy, std::string_view task, std::vector<std::string> arguments)
      : stop_(copy.stop),
        process_(copy.call, {.task = std::string(task), .argv = std::move(arguments), .user = copy.user}, patience()) {}
  CopyTask(const CopyTask&) = delete;
  CopyTask& operator=(const CopyTask&) = delete;
  ~CopyTask() { process_.release(kPartingPatience); }

  void write(std::string_view bytes) {
    if (process_.write(bytes, patience())) return;
    finish();
    wire::throw_bad_guest("took only part of the copy");
  }

  // Returns 0 at the end, or throws if the task has failed.
  size_t read(std::span<char> buffer) {
    // One deadline for all, or answers with nothing in them would hold the copy for ever.
    const Deadline deadline = patience();
    while (taken_ == output_.out.size() && !output_.exit) receive(deadline);
    if (taken_ == output_.out.size()) check_exit();
    const size_t count = output_.out.copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    return count;
  }

  void finish() {
    char extra = 0;
    if (read({&extra, 1}) != 0) wire::throw_bad_guest("sent more than the copy");
    if (!remarks_.empty()) tell(printable(trim(remarks_)));
  }

  // Lets it remove the file that it has half written, which a kill would leave.
  void cut_short() {
    const Deadline deadline(kPartingPatience);
    process_.end_input(deadline);
    while (!output_.exit) receive(deadline);
  }

 private:
  Deadline patience() const { return {kPatience, stop_}; }

  void receive(const Deadline& deadline) {
    output_ = process_.read(deadline);
    taken_ = 0;
    remarks_ += output_.err;
    remarks_.erase(0, remarks_.size() - std::min(remarks_.size(), kMaxRemarks));
  }

  void check_exit() const {
    if (output_.exit->code != 0) wire::throw_task_failure(output_.exit->code, remarks_);
  }

  std::stop_token stop_;
  wire::GuestProcess process_;
  guest::Output output_;
  size_t taken_ = 0;
  std::string remarks_;
};

}  // namespace

Location Location::parse(std::string_view text) {
  bool quoted = false;
  for (size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter == '"') quoted = !quoted;
    if (quoted) {
      if (letter == '\\') ++index;
    } else if (letter == '/') {
      break;
    } else if (letter == ':' && index > 0) {
      const std::string_view path = text.substr(index + 1);
      return {std::string(text.substr(0, index)), path.empty() ? "." : std::string(path)};
    }
  }
  return {std::nullopt, std::string(text)};
}

void copy_into_sandbox(const Copy& copy) {
  CopyTask task(copy, guest::task::kUnpack, {copy.target, guest::copy_name(copy.source)});
  Undo cut_short([&] { task.cut_short(); });
  guest::pack_tree(
      copy.source, [&](std::string_view bytes) { task.write(bytes); },
      [](const std::string& warning) { tell("space: " + printable(warning)); });
  task.finish();
  cut_short.commit();
}

void copy_out_of_sandbox(const Copy& copy) {
  CopyTask task(copy, guest::task::kPack, {copy.source});
  guest::unpack_tree([&](std::span<char> buffer) { return task.read(buffer); }, copy.target,
                     guest::copy_name(copy.source));
  task.finish();
}

}  // namespace space::cli
