#pragma once

#include "agent/template/steps.hpp"
#include "agent/template/unpacker.hpp"

namespace space::agent {

// Downloads the job's Debian suite and packages, checked against Debian's keys, and unpacks just enough into `root` for
// dpkg to run. No package's script runs here: the returned steps install them all in the VM, with no network.
// Throws "bad_request" or "debian_download".
std::vector<BuildStep> stage_debian(const BuildJob& job, RootFolder& root, Unpacker& unpacker);

}  // namespace space::agent
