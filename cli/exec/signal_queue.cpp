#include "cli/exec/signal_queue.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>

#include "support/base/error.hpp"

namespace space::cli {
namespace {

// A pipe, since libraries' threads may take a signal. It is never closed, since a handler may run at any time.
std::array<int, 2> queue{-1, -1};

void on_signal(int number) {
  const int saved = errno;
  const auto byte = static_cast<char>(number);
  std::ignore = write(queue[1], &byte, 1);
  errno = saved;
}

void catch_signal(int number, unsigned flags) {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESTART | flags);
  sigaction(number, &action, nullptr);
}

}  // namespace

int queue_signals() {
  check_errno(pipe2(queue.data(), O_CLOEXEC | O_NONBLOCK), "make a pipe");
  catch_signal(SIGINT, SA_RESETHAND);
  catch_signal(SIGTERM, SA_RESETHAND);
  catch_signal(SIGWINCH, 0);
  // Unless nohup has asked for it to be ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) catch_signal(SIGHUP, 0);
  return queue[0];
}

}  // namespace space::cli
