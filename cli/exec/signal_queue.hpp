#pragma once

#include <optional>

#include "support/base/deadline.hpp"

namespace space::cli {

// From this call on, SIGINT, SIGTERM, SIGHUP and SIGWINCH are queued. Unlike stop_on_signals(), it tells which came.
// A second SIGINT or SIGTERM ends the process.
void queue_signals();
// Nothing at the deadline.
std::optional<int> next_signal(const Deadline& deadline);

}  // namespace space::cli
