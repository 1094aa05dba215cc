#include "agent/sandbox/vm_note.hpp"

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {

std::optional<VmNote> read_vm_note(const fs::path& folder) {
  const fs::path path = folder / kVmNote;
  try {
    const Json note = Json::parse(read_file_if_present(path).value_or(""));
    if (from_json<std::optional<int>>(note["format"]) <= VmNote().format) return from_json<VmNote>(note);
  } catch (const Error& error) {
    if (error.code() != "bad_json") throw;
    return std::nullopt;
  }
  throw Error("newer_format", "a newer space wrote " + path.string(), "upgrade space");
}

}  // namespace space::agent
