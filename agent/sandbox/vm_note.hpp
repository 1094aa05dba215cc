#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "agent/wire/goals.hpp"
#include "support/base/codec.hpp"
#include "support/base/process.hpp"

namespace space::agent {

constexpr std::string_view kVmNote = "vm.json";

// Lets the next agent find the VM. It needs no sync: a power cut ends the VM too.
struct VmNote {
  int format = 1;
  ProcessIdentity process;
  wire::Sizes sizes;
  SPACE_FIELDS(format, process, sizes)
};

// `folder` is a machine's. Nothing if the note is missing or torn. Throws "newer_format".
std::optional<VmNote> read_vm_note(const std::filesystem::path& folder);

}  // namespace space::agent
