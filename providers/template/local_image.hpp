#pragma once

#include <string>
#include <vector>

#include "providers/sdk/provider.hpp"
#include "support/base/files.hpp"

namespace space::providers {

struct LocalImage {
  std::string manifest_digest;
  std::vector<Upload> uploads;  // the manifest, the configuration and the layers
};

// Finds the linux/amd64 image with that tag in an OCI layout. The tag may be empty if the layout holds one image.
// Layers are not read here: the node checks their digests. Throws "bad_image" or "digest_mismatch".
LocalImage read_local_image(const fs::path& folder, const std::string& tag);

}  // namespace space::providers
