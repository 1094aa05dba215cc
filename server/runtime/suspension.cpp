#include "server/runtime/suspension.hpp"

#include <fmt/core.h>

#include "planner/archives/record.hpp"
#include "support/base/error.hpp"

namespace space::server {
namespace {

wire::SuspensionClient client_of(Nodes& nodes, const Located& sandbox) {
  return wire::SuspensionClient(nodes.sender(sandbox.node));
}

wire::ArchiveStatus recorded(Databases& databases, Nodes& nodes, const Located& sandbox, const std::stop_token& stop) {
  record_archives(databases, nodes, sandbox.node, stop);
  return archive_status(databases, sandbox.id);
}

}  // namespace

wire::ArchiveStatus suspend_sandbox(Databases& databases, Nodes& nodes, const Located& sandbox,
                                    const std::stop_token& stop) {
  client_of(nodes, sandbox).suspend(sandbox.id, {.stop = stop});
  wire::ArchiveStatus status = recorded(databases, nodes, sandbox, stop);
  if (!status.suspended) throw Error("in_use", fmt::format("{} was used meanwhile, so it goes on", sandbox.id));
  return status;
}

wire::ArchiveStatus wake_sandbox(Databases& databases, Nodes& nodes, const Located& sandbox, const wire::Return& how,
                                 const std::stop_token& stop) {
  try {
    client_of(nodes, sandbox).wake(sandbox.id, how, {.stop = stop});
  } catch (const Error& error) {
    // On such a node all is awake.
    if (error.code() != "cannot_suspend") throw;
  }
  return recorded(databases, nodes, sandbox, stop);
}

wire::ArchiveStatus back_up_sandbox(Databases& databases, Nodes& nodes, const Located& sandbox,
                                    const std::stop_token& stop) {
  client_of(nodes, sandbox).back_up(sandbox.id, {.stop = stop});
  return recorded(databases, nodes, sandbox, stop);
}

wire::ArchiveStatus restore_backup(Databases& databases, Nodes& nodes, const Located& sandbox, const wire::Return& how,
                                   const std::stop_token& stop) {
  client_of(nodes, sandbox).restore_backup(sandbox.id, how, {.stop = stop});
  return recorded(databases, nodes, sandbox, stop);
}

wire::ArchiveStatus archive_status(Databases& databases, const std::string& id) {
  wire::ArchiveStatus status;
  databases.with_session([&](planner::Session& session) { status = planner::read_archive_status(session, id); });
  return status;
}

void record_archives(Databases& databases, Nodes& nodes, const std::string& node, const std::stop_token& stop) {
  const wire::SuspensionClient client(nodes.sender(node));
  wire::ArchiveStatuses statuses = client.unrecorded(stop);
  if (statuses.items.empty()) return;
  databases.with_session(
      [&](planner::Session& session) { statuses = planner::commit_archives(session, node, statuses); });
  if (!statuses.items.empty()) client.acknowledge(statuses, stop);
}

}  // namespace space::server
