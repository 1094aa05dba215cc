#include "cli/runner/annotation.hpp"

#include <fmt/core.h>

#include "cli/runner/defuser.hpp"
#include "support/base/codec.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr std::string_view kSpecialInMessage = "%\r\n";
constexpr std::string_view kSpecialInProperty = "%\r\n:,";

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : Defuser().defuse(printable(text))) {
    result += special.find(letter) == std::string_view::npos ? std::string(1, letter)
                                                             : fmt::format("%{:02X}", static_cast<int>(letter));
  }
  return result;
}

// Empty if it is no file of the workspace.
std::string path_in(const fs::path& workspace, const std::string& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const fs::path path = fs::relative(file, workspace, ignored);
  return path.empty() || *path.begin() == ".." ? "" : path.string();
}

}  // namespace

std::string annotation_of(const Diagnostic& diagnostic, const fs::path& workspace) {
  const Location& location = diagnostic.location;
  std::string message = diagnostic.cause;
  std::string properties;
  if (const std::string path = path_in(workspace, location.file); !path.empty()) {
    properties = " file=" + escaped(path, kSpecialInProperty);
    if (location.line != 0) properties += fmt::format(",line={},col={}", location.line, location.column);
  } else if (!location.file.empty()) {
    message = fmt::format("{}: {}", location.text(), message);
  }
  if (!diagnostic.within.empty()) message += "\nin " + diagnostic.within;
  if (!diagnostic.help.empty()) message += "\nhelp: " + diagnostic.help;
  return fmt::format("::{}{}::{}", name_of(diagnostic.severity), properties, escaped(message, kSpecialInMessage));
}

}  // namespace space::cli
