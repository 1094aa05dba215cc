#include "cli/installation/operator.hpp"

#include "cli/stack/installation.hpp"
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

OperatorView operator_for_plan(planner::Database& database, const std::string& fleet) {
  OperatorView view{.in_force = file_in_force(database.session())};
  view.file = local_operator_file().value_or(view.in_force);
  if (!view.file.terms.credentials.empty()) {
    database.session().read([&](const planner::Query& query) { view.stored = planner::stored_values(query, fleet); });
  }
  return view;
}

planner::OperatorFile operator_at_hand() {
  try {
    if (auto local = local_operator_file()) return std::move(*local);
    const auto url = url_of_running_database(Home::find());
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
