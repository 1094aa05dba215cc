#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/base/codec.hpp"

namespace space::cli {

enum class Finding {
  kOk,
  kWarning,  // space runs, with less
  kMissing,
};
constexpr auto enum_names(Finding /*unused*/) { return std::array{"ok", "warning", "missing"}; }

struct MachineCheck {
  std::string name;
  Finding status = Finding::kOk;
  std::string detail;
  std::string remedy;
  SPACE_FIELDS(name, status, detail, remedy)
};

// Looks at what this machine has for the embedded stack. It needs no root, changes nothing and opens no device.
std::vector<MachineCheck> check_machine();

}  // namespace space::cli
