#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string_view>

#include "agent/template/blobs.hpp"
#include "agent/vm/guest.hpp"
#include "agent/wire/recipe.hpp"
#include "support/base/json.hpp"
#include "support/base/units.hpp"

namespace space::agent {

struct BuildJob {
  wire::Recipe recipe;
  Json secrets;                   // as in wire::Goal
  std::filesystem::path scratch;  // an empty private folder, which the caller removes
  std::filesystem::path image;    // the raw ext4 image to make
  Bytes disk;
  // Boots a VM on the image, with the build's egress, and hands over its guest. Afterwards it halts and ends the VM.
  std::function<void(const std::function<void(Guest&)>&)> with_vm;
  std::function<void(std::string_view)> progress;  // one printable line at a time
  std::stop_token stop;
  // Makes the image a copy-on-write clone of another template's or a snapshot's, and returns its defaults.
  std::function<wire::CommandDefaults(const std::string& template_id)> clone_template;
  wire::Environment step_env;  // for the run steps alone, beneath the recipe's and the image's own
};

inline bool is_cloned(const wire::Source& source) {
  return source.type == wire::SourceType::kTemplate || source.type == wire::SourceType::kSnapshot;
}

// Makes a template's disk, and returns the defaults for commands: the recipe's, laid over the image's own.
// Nothing from the recipe or the source runs on the host, and the host never mounts the image.
wire::CommandDefaults build_image(const BuildJob& job, Blobs& blobs);

}  // namespace space::agent
