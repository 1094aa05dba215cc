#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "cli/stack/home.hpp"

// A home's own PostgreSQL, which listens only on a socket in its private folder.
namespace space::cli {

struct RunningDatabase {
  pid_t pid = 0;
  std::string url;
};

fs::path database_data(const Home& home);
// Nothing unless it takes connections. It only reads two files.
std::optional<RunningDatabase> running_database(const Home& home);

// The caller of these two holds the home's lock. Both are safe to repeat, and finish what a killed call began.
RunningDatabase start_database(const Home& home);
// False if it was not running.
bool stop_database(const Home& home);

}  // namespace space::cli
