#pragma once

#include <string>

// Questions on stderr, answered on a stdin that is a terminal.
namespace space::cli {

// Throws "cancelled" unless the answer is "yes".
void ask_for_approval(const std::string& question);
// One line, which is not echoed. Throws "cancelled" at the end of input, and on SIGINT or SIGTERM.
std::string ask_secret(const std::string& question);

}  // namespace space::cli
