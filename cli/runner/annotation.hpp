#pragma once

#include <filesystem>
#include <string>

#include "support/base/diagnostic.hpp"

namespace space::cli {

// The runner's command that shows a diagnostic on its line: one line, with no final break. A file that is not in the
// workspace, such as one of a git module, is named in the message instead.
std::string annotation_of(const Diagnostic& diagnostic, const std::filesystem::path& workspace);

}  // namespace space::cli
