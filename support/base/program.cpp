#include "support/base/program.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space {

const fs::path& program_path() {
  static const fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

fs::path shipped_file(std::string_view name) {
  const fs::path folder = program_path().parent_path();
  for (const fs::path& prefix : {folder, folder.parent_path()}) {
    fs::path path = prefix / "lib/space" / name;
    if (fs::exists(path)) return path;
  }
  throw Error("missing_file", fmt::format("lib/space/{} is missing beside {}", name, program_path().string()),
              "install space again, or in a clone of its source run `./dev build`");
}

std::optional<std::string> setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  if (*value == '\0') {
    throw Error("bad_setting", fmt::format("{} is set but empty", name), "give it a value, or unset it");
  }
  return value;
}

}  // namespace space
