#pragma once

#include <functional>
#include <string>

namespace space::guest {

constexpr const char* kDiskDevice = "/dev/vda";

// Loads the modules, makes the disk the root, and mounts what programs expect to find on it.
void boot();

// Waits for something that the kernel makes in the background. Throws, naming `what`, if it never comes.
void await_device(const std::string& what, const std::function<bool()>& present);

}  // namespace space::guest
