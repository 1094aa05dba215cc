#pragma once

#include <string>

#include "agent/template/build.hpp"
#include "support/base/process.hpp"
#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

// Runs a build that needs no VM, and looks into its disk without mounting it.
struct HostBuild {
  std::string upload(const std::string& bytes) {
    std::string digest = crypto::digest_of(bytes);
    blobs.add_from(digest, [&](const agent::Blobs::Write& write) { write(bytes); });
    return digest;
  }

  wire::CommandDefaults build(const wire::Recipe& recipe, const Json& secrets = {}) {
    const TemporaryFolder scratch(folder.path());
    return build_image({.recipe = recipe,
                        .secrets = secrets,
                        .scratch = scratch.path(),
                        .image = image,
                        .disk = disk,
                        .with_vm = [](const auto&) { FAIL("the build started a VM"); },
                        .progress = [](std::string_view) {}},
                       blobs);
  }

  std::string debugfs(const std::string& request) const {
    return run_checked({.argv = {"debugfs", "-R", request, image}}, 60s);
  }

  TemporaryFolder folder;
  agent::Blobs blobs{folder.path() / "blobs"};
  fs::path image = folder.path() / "disk.img";
  Bytes disk = Bytes::gib(1);
};

}  // namespace space::test
