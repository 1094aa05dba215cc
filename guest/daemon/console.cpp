#include "guest/daemon/console.hpp"

#include <termios.h>
#include <unistd.h>

#include <exception>
#include <string>
#include <tuple>

#include "guest/protocol/messages.hpp"

namespace space::guest {

void report(std::string_view message) {
  const std::string line = std::string(kComplaintPrefix).append(message) + "\n";
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

void flush_console() { tcdrain(STDERR_FILENO); }

void try_to(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    report(error.what());
  }
}

}  // namespace space::guest
