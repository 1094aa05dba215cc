#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "cli/runner/runner.hpp"
#include "planner/manifest/invalid_manifest.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr std::string_view kWarning = "warning: ";

bool reader_has_gone(int fd) {
  pollfd watched{.fd = fd};
  return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLERR | POLLHUP)) != 0;
}

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// A handler may post to a semaphore, but may not run a stop token's callbacks.
sem_t signalled;

void on_signal(int /*number*/) {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  sem_post(&signalled);
}

std::stop_token watch_signals() {
  sem_init(&signalled, 0, 0);
  const std::stop_source source;
  std::thread([source] {
    TEMP_FAILURE_RETRY(sem_wait(&signalled));
    source.request_stop();
  }).detach();
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return source.get_token();
}

}  // namespace

void print(std::string_view text) {
  try {
    write_all(STDOUT_FILENO, safe_for_runner(STDOUT_FILENO, text));
  } catch (Error& error) {
    if (reader_has_gone(STDOUT_FILENO)) throw Error("closed_output", "the reader of stdout has gone");
    error.add_context("stdout");
    throw;
  }
}

void tell(std::string_view line) {
  try {
    write_all(STDERR_FILENO, safe_for_runner(STDERR_FILENO, fmt::format("{}\n", line)));
  } catch (const Error&) {
    // Ignored: work goes on when nobody reads its progress, and there is nowhere else to say so.
  }
  if (line.starts_with(kWarning)) annotate(Severity::kWarning, line.substr(kWarning.size()));
}

void tell_error(const Error& error) {
  const bool colour = wants_colour(STDERR_FILENO);
  if (error.code() == "invalid_manifest") {
    tell(std::string_view(error.cause()).substr(0, error.cause().find_last_not_of('\n') + 1));
  } else {
    tell(fmt::format("{} {}", colour ? "\x1b[1;31merror:\x1b[0m" : "error:", printable(error.cause())));
  }
  if (!error.remedy().empty()) {
    tell(fmt::format("{} {}", colour ? "\x1b[1mhelp:\x1b[0m" : "help:", printable(error.remedy())));
  }
  if (const auto* invalid = dynamic_cast<const planner::InvalidManifest*>(&error)) {
    annotate(invalid->diagnostics());
  } else {
    annotate(Severity::kError, error.cause(), error.remedy());
  }
}

bool is_terminal(int fd) { return isatty(fd) == 1; }

bool wants_colour(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  if (no_colour != nullptr && *no_colour != '\0') return false;
  return is_terminal(fd) && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += row[column];
      text.append(widths[column] - width_of(row[column]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::stop_token stop_on_signals() {
  static const std::stop_token token = watch_signals();
  return token;
}

}  // namespace space::cli
