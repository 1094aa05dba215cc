#pragma once

#include <functional>
#include <string_view>

namespace space::guest {

// Writes a line on stderr: the VM's console, or in a child the stderr that its caller reads.
void report(std::string_view message);
// Waits until the serial port has sent it all.
void flush_console();
// For a step without which a guest is still of use, such as writing to a disk that may be full. Reports its failure.
void try_to(const std::function<void()>& step);

}  // namespace space::guest
