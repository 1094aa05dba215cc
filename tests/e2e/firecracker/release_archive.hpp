#pragma once

#include <fmt/core.h>

#include <string>

#include "support/crypto/hash.hpp"
#include "tests/kit/images.hpp"

namespace space::test {

// Laid out as Firecracker's releases are.
struct ReleaseArchive {
  ReleaseArchive(const std::string& version, const std::string& firecracker, const std::string& jailer,
                 const std::string& compression) {
    const std::string folder = fmt::format("release-v{}-x86_64/", version);
    const auto program = [&](std::string_view name) { return fmt::format("{}{}-v{}-x86_64", folder, name, version); };
    bytes = tar::pack({tar::folder(folder), tar::file(program("firecracker"), firecracker),
                       tar::file(program("firecracker") + ".debug"), tar::file(program("jailer"), jailer),
                       tar::file(program("snapshot-editor")), tar::file(folder + "LICENSE"),
                       tar::file(fmt::format("{}firecracker_spec-v{}.yaml", folder, version))},
                      compression);
    sha256 = crypto::digest_of(bytes).substr(std::string_view("sha256:").size());
  }

  std::string bytes;
  std::string sha256;
};

}  // namespace space::test
