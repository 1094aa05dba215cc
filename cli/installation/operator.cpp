#include "cli/installation/operator.hpp"

#include "cli/stack/database.hpp"
#include "cli/stack/settings.hpp"
#include "cli/terminal.hpp"
#include "planner/installation/in_force.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

constexpr const char* kSetting = "SPACE_OPERATOR_FILE";

planner::OperatorFile file_in_force(planner::Session& session) {
  planner::OperatorFile file;
  session.read([&](const planner::Query& query) { file = planner::read_in_force(query).file; });
  return file;
}

std::optional<std::string> url_of_running_database() {
  if (auto database = database_setting()) return std::move(database->url);
  if (auto running = running_database(Home::find())) return std::move(running->url);
  return std::nullopt;
}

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

planner::OperatorFile operator_for_plan(planner::Database& database) {
  if (auto local = local_operator_file()) return std::move(*local);
  return file_in_force(database.session());
}

planner::OperatorFile operator_at_hand() {
  try {
    if (auto local = local_operator_file()) return std::move(*local);
    const auto url = url_of_running_database();
    if (!url) return {};
    planner::Session session(*url);
    return file_in_force(session);
  } catch (const Error& error) {
    if (error.code() == "invalid_manifest") throw;
    tell("warning: this leaves out what the operator denies: " + error.cause());
    return {};
  }
}

}  // namespace space::cli
