#pragma once

#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::agent {

// The kernel frees the device once this is closed and nothing has it mounted.
struct LoopDevice {
  fs::path path;
  Fd handle;
};

// The loop device of an image: the one that it has already, since two would corrupt it, or else a new one.
// Callers with the same image must take turns.
LoopDevice attach_loop(const fs::path& image);

}  // namespace space::agent
