#pragma once

#include "cli/stack/home.hpp"

// A home's detached process that moves audit entries into the database between commands, since a full journal stops
// credentials. It runs as the user, and starts no part of the stack.
namespace space::cli {

// Does nothing if one runs, or if the agent does not. It takes the home's lock, and a failure is only a warning.
void start_collector(const Home& home);
// The same, if this home has had one.
void resume_collector(const Home& home);
// The caller holds the home's lock.
void stop_collector(const Home& home);

// The collector's own work. It returns once the agent or the embedded database is gone.
void run_collector(const Home& home);

}  // namespace space::cli
