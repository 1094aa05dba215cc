#pragma once

#include <string>
#include <vector>

#include "agent/template/build.hpp"

namespace space::agent {

// A command that a build runs in its VM.
struct BuildStep {
  std::string title;  // printable
  std::vector<std::string> argv;
  wire::CommandDefaults defaults;
};

// Throws "step_failed", with the exit code and the end of the output.
void run_step(const BuildJob& job, Guest& guest, const BuildStep& step);

void write_guest_file(const BuildJob& job, Guest& guest, const wire::GuestFile& file, const Blobs& blobs);

}  // namespace space::agent
