#include "cli/installation/operator.hpp"

#include "cli/stack/installation.hpp"
#include "cli/terminal.hpp"
#include "planner/run/control_plane.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

constexpr const char* kSetting = "SPACE_OPERATOR_FILE";

}  // namespace

fs::path operator_path() {
  const auto chosen = setting(kSetting);
  return chosen ? fs::absolute(*chosen).lexically_normal() : Home::find().operator_file();
}

std::optional<planner::OperatorFile> local_operator_file() {
  const fs::path path = operator_path();
  std::error_code missing;
  if (!setting(kSetting) && !fs::exists(fs::symlink_status(path, missing))) return std::nullopt;
  return planner::read_operator_file(path);
}

planner::OperatorFile operator_at_hand() {
  try {
    if (auto local = local_operator_file()) return std::move(*local);
    const auto url = url_of_running_database(Home::find());
    if (!url) return {};
    planner::Session session(*url);
    return planner::operator_in_force(session);
  } catch (const Error& error) {
    if (error.code() == "invalid_manifest") throw;
    tell("warning: this leaves out what the operator denies: " + error.cause());
    return {};
  }
}

}  // namespace space::cli
