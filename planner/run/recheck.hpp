#pragma once

#include "planner/run/messages.hpp"

namespace space::planner {

// For a manifest that another machine has loaded. Throws "bad_manifest" unless this release's loader could have given
// it: each resource's schema reads it again, with all its checks, and must come to the same attributes. It reads no
// file that the manifest names. Each resource's uploads become those that its attributes need, with no path.
void recheck(Manifest& manifest, const ImageDocuments& images, const providers::Registry& kinds);

}  // namespace space::planner
