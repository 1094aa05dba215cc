#include "cli/audit/collect.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "planner/audit/collect.hpp"
#include "planner/report/style.hpp"

namespace space::cli {
namespace {

void warn_of_absence(const std::string& node, std::string_view reason) {
  tell(planner::one_line(
      fmt::format("warning: node {} may have audit entries that the database lacks: {}", node, reason)));
}

}  // namespace

void collect_audit(planner::Session& session, const wire::Endpoint& node) {
  try {
    for (const std::string& warning : planner::collect_journals(session, node)) {
      tell("warning: " + planner::one_line(warning));
    }
  } catch (const Error& error) {
    if (error.code() != "old_agent") warn_of_absence(node.name, error.cause());
  }
}

void collect_audit(ControlPlane& control) {
  if (const auto& node = control.installation().node) collect_audit(control.database().session(), *node);
}

void collect_audit_to_read(ControlPlane& control) {
  const Installation& installation = control.installation();
  if (!installation.node) warn_of_absence(installation.node_name, "its agent is not running");
  collect_audit(control);
}

}  // namespace space::cli
