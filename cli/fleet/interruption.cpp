#include "cli/fleet/interruption.hpp"

#include <poll.h>
#include <unistd.h>

#include "cli/terminal.hpp"
#include "support/base/fd.hpp"

namespace space::cli {
namespace {

constexpr Duration kTimeToRecord = 5s;

// Another thread may be stuck in the middle of a write to stderr, so this waits for no lock and no reader.
[[noreturn]] void end_now(std::string_view last_words) {
  if (wait_for(STDERR_FILENO, POLLOUT, 0ms)) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, last_words.data(), last_words.size());
  }
  _exit(1);
}

}  // namespace

Interruption::Interruption()
    : signalled_(stop_on_signals()), watcher_([this](const std::stop_token& over) { watch(over); }) {}

std::stop_token Interruption::begin_work() {
  working_ = true;
  return signalled_;
}

void Interruption::watch(const std::stop_token& over) const {
  std::stop_source woken;
  const auto wake = [&woken] { woken.request_stop(); };
  const std::stop_callback on_signal(signalled_, wake);
  const std::stop_callback on_end(over, wake);
  while (!woken.stop_requested()) Deadline(24h, woken.get_token()).pause(24h);
  if (over.stop_requested()) return;
  if (!working_) end_now("\nerror: interrupted, and nothing was changed\n");
  Deadline(kTimeToRecord, over).pause(kTimeToRecord);
  if (over.stop_requested()) return;
  end_now(
      "\nerror: interrupted, and the last results could not be recorded in time\n"
      "help: nothing is lost: run it again to finish\n");
}

}  // namespace space::cli
