#pragma once

#include "agent/template/build.hpp"
#include "agent/template/unpacker.hpp"

namespace space::agent {

// Unpacks the job's OCI image, from a registry or from the blobs of a local layout. Returns its ENV, WORKDIR and USER.
wire::CommandDefaults unpack_image(const BuildJob& job, Blobs& blobs, Unpacker& unpacker);

}  // namespace space::agent
