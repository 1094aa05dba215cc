#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/error.hpp"

// What is printed here can never be a command to a pipeline's runner: see cli/runner/runner.hpp.
namespace space::cli {

// A result, on stdout, as it is. Throws "closed_output" if the reader has gone, which ends the program quietly.
void print(std::string_view text);
// Progress, or a line that starts with "warning: ", on stderr, with a line break added.
void tell(std::string_view line);
// "error: <cause>" and "help: <remedy>", on stderr.
void tell_error(const Error& error);

bool is_terminal(int fd);
// A terminal, without NO_COLOR or TERM=dumb.
bool wants_colour(int fd);
// Rows in aligned columns. The first is the heading.
std::string table(const std::vector<std::vector<std::string>>& rows);

// From this call on, SIGINT and SIGTERM fire the token instead of ending the process. A second one ends it.
std::stop_token stop_on_signals();

}  // namespace space::cli
