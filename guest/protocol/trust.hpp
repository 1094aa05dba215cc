#pragma once

#include <string_view>

// How a guest comes to trust its node's root.
namespace space::guest {

namespace task {
constexpr std::string_view kTrust = "task.trust";  // ROOT, in PEM, which takes the place of the last one
constexpr std::string_view kDistrust = "task.distrust";
}  // namespace task

// The root alone. Debian's and Alpine's update-ca-certificates take it from here.
constexpr const char* kRootFile = "/usr/local/share/ca-certificates/space-root.crt";
// A link to the system's bundle, wherever the image has that.
constexpr const char* kBundleLink = "/run/space/ca-bundle.crt";
// If the agent has written it, an image with no roots of its own gets these too.
constexpr const char* kPublicRootsFile = "/run/space/public-roots.crt";

// Where the agent puts its own daemon, to run a task that the guest's is too old for.
constexpr const char* kLentDaemon = "/run/space/lent-daemon";

}  // namespace space::guest
