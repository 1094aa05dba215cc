#pragma once

namespace space::cli {

// From this call on, SIGINT, SIGTERM, SIGHUP and SIGWINCH are queued. Unlike stop_on_signals(), it tells which came.
// A second SIGINT or SIGTERM ends the process.
// Returns a descriptor that stays open, from which each signal is read as one byte.
int queue_signals();

}  // namespace space::cli
